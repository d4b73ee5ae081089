FFLAGS = -O1 -DCELLS=10

program: main.o libparts.a
	$(FC) $(LDFLAGS) -o $@ main.o -L. -lparts

libparts.a: unused.o twice.o squares.o offsets.o grid.o
	$(AR) rcs $@ $^

squares.o: grid.o

%.o: %.f90
	$(FC) $(FFLAGS) -c $<

%.o: %.F90
	$(FC) $(FFLAGS) -c $< -o $@
