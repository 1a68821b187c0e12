# `make TRACY=FOLDER` builds the user's Tracy client, which must match their viewer, as a plug-in.
# It then waits for a viewer on loopback, and leaves signals, sampling and the network alone.
ifdef TRACY
TRACY_OPTIONS := ENABLE ON_DEMAND ONLY_LOCALHOST NO_BROADCAST NO_CRASH_HANDLER NO_SAMPLING \
                 NO_SYSTEM_TRACING NO_CODE_TRANSFER NO_FRAME_IMAGE \
                 NO_INVARIANT_CHECK DELAYED_INIT MANUAL_LIFETIME

$(BUILD)/lib/librankwise-tracy.so: $(TRACY)/public/TracyClient.cpp
	$(call say,CXX)
	$(Q)$(CXX) -std=c++17 -O2 -fPIC -shared -Wl,-Bsymbolic $(TRACY_OPTIONS:%=-DTRACY_%) $< -o $@ -pthread -ldl

TARGETS += $(BUILD)/lib/librankwise-tracy.so
endif

# rankwise.mod, where there is a gfortran. Other compilers read rankwise.f90 itself.
GFORTRAN ?= gfortran

$(BUILD)/lib/fortran/rankwise.mod: lib/include/rankwise.f90
	$(call say,FC)
	$(Q)$(GFORTRAN) -fsyntax-only -J $(@D) $< && touch $@

TARGETS += $(if $(shell command -v $(GFORTRAN)),$(BUILD)/lib/fortran/rankwise.mod)
