! Shallow-water waves in a square basin, in modern Fortran and without directives. See docs/porting.md.
module settings
  use, intrinsic :: iso_fortran_env, only: real64
  implicit none
  private
  public :: wp, gravity, configuration

  integer, parameter :: wp = real64
  real(wp), parameter :: gravity = 9.81_wp

  type :: configuration
    integer :: cells = 256, steps = 50
    real(wp) :: width = 1000, depth = 10, friction = 1.0e-3_wp
  contains
    procedure :: read_arguments, spacing, time_step
  end type configuration

contains

  ! The optional arguments are the cells along one side, and the steps.
  subroutine read_arguments(self)
    class(configuration), intent(inout) :: self
    character(32) :: word

    if (command_argument_count() >= 1) then
      call get_command_argument(1, word)
      read (word, *) self%cells
    end if
    if (command_argument_count() >= 2) then
      call get_command_argument(2, word)
      read (word, *) self%steps
    end if
    if (self%cells < 4 .or. self%steps < 1) error stop 'usage: waves [CELLS >= 4 [STEPS >= 1]]'
  end subroutine read_arguments

  pure real(wp) function spacing(self)
    class(configuration), intent(in) :: self

    spacing = self%width / self%cells
  end function spacing

  ! A wave crosses a third of a cell in one step.
  pure real(wp) function time_step(self)
    class(configuration), intent(in) :: self

    time_step = self%spacing() / (3 * sqrt(gravity * self%depth))
  end function time_step

end module settings

module basins
  use settings, only: wp, gravity, configuration
  implicit none
  private
  public :: basin

  ! The velocities u(i, j) and v(i, j) are on the faces that cell (i, j) shares with the next cells.
  ! The last faces are walls.
  type :: basin
    integer :: n = 0
    real(wp) :: dx = 0, depth = 0
    real(wp), allocatable :: height(:, :), u(:, :), v(:, :)
  contains
    procedure :: create, drop, advance, energy, write_heights
    procedure, private :: accelerate, flow
  end type basin

contains

  subroutine create(self, options)
    class(basin), intent(out) :: self
    type(configuration), intent(in) :: options
    integer :: n, status

    n = options%cells
    self%n = n
    self%dx = options%spacing()
    self%depth = options%depth
    allocate (self%height(n, n), self%u(n, n), self%v(n, n), stat=status)
    if (status /= 0) error stop 'the basin does not fit in memory'
    self%height(:, :) = 0
    self%u(:, :) = 0
    self%v(:, :) = 0
  end subroutine create

  ! Raises a round hump of water. Its place and radius are fractions of the basin's width.
  subroutine drop(self, x, y, radius)
    class(basin), intent(inout) :: self
    real(wp), intent(in) :: x, y, radius
    integer :: i, j

    do concurrent (j = 1:self%n, i = 1:self%n)
      self%height(i, j) = self%height(i, j) + hump((i - 0.5_wp) / self%n - x, (j - 0.5_wp) / self%n - y)
    end do
  contains
    pure real(wp) function hump(across, along)
      real(wp), intent(in) :: across, along

      hump = max(0.0_wp, 1 - (across**2 + along**2) / radius**2)**2
    end function hump
  end subroutine drop

  subroutine advance(self, dt, friction)
    class(basin), intent(inout) :: self
    real(wp), intent(in) :: dt, friction

    call self%accelerate(gravity * dt / self%dx, 1 - friction * dt)
    call self%flow(self%depth * dt / self%dx)
  end subroutine advance

  subroutine accelerate(self, pull, kept)
    class(basin), intent(inout) :: self
    real(wp), intent(in) :: pull, kept

    associate (n => self%n, h => self%height)
      self%u(1:n-1, :) = kept * self%u(1:n-1, :) - pull * (h(2:n, :) - h(1:n-1, :))
      self%v(:, 1:n-1) = kept * self%v(:, 1:n-1) - pull * (h(:, 2:n) - h(:, 1:n-1))
    end associate
  end subroutine accelerate

  subroutine flow(self, rate)
    class(basin), intent(inout) :: self
    real(wp), intent(in) :: rate
    real(wp) :: inflow
    integer :: i, j

    do j = 1, self%n
      do i = 1, self%n
        inflow = -self%u(i, j) - self%v(i, j)
        if (i > 1) inflow = inflow + self%u(i - 1, j)
        if (j > 1) inflow = inflow + self%v(i, j - 1)
        self%height(i, j) = self%height(i, j) + rate * inflow
      end do
    end do
  end subroutine flow

  ! For each unit of density and of area.
  real(wp) function energy(self)
    class(basin), intent(in) :: self
    real(wp) :: total
    integer :: i, j

    total = 0
    do concurrent (j = 1:self%n, i = 1:self%n) reduce(+:total)
      total = total + gravity * self%height(i, j)**2 + self%depth * (self%u(i, j)**2 + self%v(i, j)**2)
    end do
    energy = total / (2 * real(self%n, wp)**2)
  end function energy

  subroutine write_heights(self, name)
    class(basin), intent(in) :: self
    character(*), intent(in) :: name
    integer :: unit, i, j

    open (newunit=unit, file=name, action='write', status='replace')
    do j = 1, self%n
      do i = 1, self%n
        write (unit, '(2(i0, 1x), f0.6)') i, j, self%height(i, j)
      end do
    end do
    close (unit)
  end subroutine write_heights

end module basins

program waves
  use settings, only: wp, configuration
  use basins, only: basin
  implicit none
  type(configuration) :: options
  type(basin) :: sea
  real(wp), allocatable :: history(:)
  integer :: step

  call options%read_arguments()
  call sea%create(options)
  call sea%drop(0.3_wp, 0.4_wp, 0.1_wp)
  call sea%drop(0.7_wp, 0.7_wp, 0.05_wp)

  allocate (history(options%steps))
  do step = 1, options%steps
    call sea%advance(options%time_step(), options%friction)
    history(step) = sea%energy()
  end do

  print '(a, f8.6, a, f8.6)', 'energy from ', history(1), ' to ', history(options%steps)
  print '(a, f8.6)', 'highest wave ', maxval(sea%height)
  call sea%write_heights('heights.txt')
end program waves
