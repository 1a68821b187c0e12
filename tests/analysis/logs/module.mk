.PHONY: test-messages
test-messages: all ## read the real errors of Debian's quantum-espresso, gromacs, lammps, openfoam, petsc-dev, gpaw and HDF5
	@bash tests/analysis/logs/codes.sh
