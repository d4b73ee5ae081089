! ranks: 3; options: --auto
! An ASSOCIATE name for a value is no array to which --auto may give storage.
program associated_values
  integer :: field(3000), i
  field = [(i, i = 1, 3000)]
  associate (first => [field(1), field(7)], twice => 2*field)
    field = field + first(2)
    print *, sum(first), sum(twice), sum(field)
  end associate
end program
