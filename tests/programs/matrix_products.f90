! Products of whole numbers, which are exact in any order: of sections, expressions, unmapped and empty factors.
program matrix_products
  implicit none
  integer, parameter :: m = 37, k = 300, n = 23
  real(8) :: a(m, k), b(0:k-1, n), c(m, n), plain(k, n), square(n, n)
  real, allocatable :: x(:, :), y(:, :)
  !HPF$ DISTRIBUTE (BLOCK, BLOCK) :: a, c
  !HPF$ DISTRIBUTE (CYCLIC(2), *) :: b
  !HPF$ DISTRIBUTE (*, BLOCK) :: square, x, y
  real(8) :: tall(m, k), column(k), row(n)
  !HPF$ DISTRIBUTE tall(BLOCK, *)
  !HPF$ DISTRIBUTE (BLOCK) :: column, row
integer :: i, j, none
  forall (i = 1:m, j = 1:k) a(i, j) = mod(3 * i + j * j, 7) - 3
  forall (i = 1:k, j = 1:n) plain(i, j) = mod(i * j, 5) - 2
  b = plain + 1
  c = matmul(a, b)
  call show(c)
  c = 2 * c - matmul(a + 1, plain)
  call show(c)
  c(m:2:-2, :) = matmul(a(:18, k:1:-3), b(100:199, n:1:-1))
  call show(c)
  square = matmul(transpose(b), b)
  square = matmul(square, square / 1d0) / 1d0
  call show(square)
  none = command_argument_count()
  c = matmul(a(:, :none), b(:none - 1, :))
  call show(c)
  allocate (x(n + none, n))
  x = real(plain(:n, :))
  y = matmul(x, x)
  x = matmul(y, x)
  call show(dble(x))
  tall = a
  column = plain(:, 3)
  row = matmul(square, plain(:n, 2))
  row = matmul(square(:, n:1:-1), sign(1d0, row))
  print '(4f22.0)', row(::8), matmul(tall, column + 1), matmul(tall(2:5, :none), column(:none))
contains
  subroutine show(z)
    real(8), intent(in) :: z(:, :)
    print '(3f22.0)', sum(z), sum(z(2::3, 1::2)), z(size(z, 1), 2)
  end subroutine
end
