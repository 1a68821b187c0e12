.PHONY: test-packaged
test-packaged: all ## bad inputs in PETSc, HDF5, Quantum ESPRESSO, GROMACS, LAMMPS and OpenFOAM
	@bash tests/analysis/causes/packaged.sh
