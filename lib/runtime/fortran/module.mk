# rankwise.mod, where there is a gfortran. Other compilers read rankwise.f90 itself.
GFORTRAN ?= gfortran

$(BUILD)/lib/fortran/rankwise.mod: lib/include/rankwise.f90
	$(call say,FC)
	$(Q)$(GFORTRAN) -fsyntax-only -J $(@D) $< && touch $@

TARGETS += $(if $(shell command -v $(GFORTRAN)),$(BUILD)/lib/fortran/rankwise.mod)
