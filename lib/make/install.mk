# Man pages, installing, and the source tarball. No installed file holds the prefix, so the tree
# can be moved.
.PHONY: man install dist
PREFIX ?= $(HOME)/.local

COMMAND_NAMES := $(notdir $(filter $(BIN)/%,$(TARGETS)))
MAN_PAGES := $(if $(shell command -v help2man),$(COMMAND_NAMES:%=$(BUILD)/share/man/man1/%.1))

man: $(MAN_PAGES) ## make each command's man page from its --help

$(BUILD)/share/man/man1/%.1: $(BIN)/% | all
	$(call say,MAN)
	$(Q)ARGP_HELP_FMT=rmargin=1000 help2man --no-info --source='Rankwise $(VERSION)' --output=$@ \
	    --name="$$(ARGP_HELP_FMT=rmargin=1000 $< --help | sed -n '/^Usage:\|^  or:/d; s/\.\( .*\)\?$$//; p; q')" $<

# Through the environment, so that any character may stand in the prefix.
install: export TREE := $(DESTDIR)$(if $(filter ~/%,$(firstword $(PREFIX))),$(subst ~,$(HOME),$(PREFIX)),$(PREFIX))
install: all man ## copy everything to PREFIX (default ~/.local)
	$(Q)mkdir -p "$$TREE"/{bin,include,share/{rankwise,bash-completion/completions,modulefiles/rankwise{,-adopt}}}
	$(Q)cp --remove-destination $(COMMAND_NAMES:%=$(BIN)/%) "$$TREE/bin"
	$(Q)cp --remove-destination lib/include/* "$$TREE/include"
	$(Q)for file in $$(cd $(BUILD) && find lib libexec share/man ! -type d 2>/dev/null); do \
	    mkdir -p "$$TREE/$${file%/*}" && \
	    case $$(readlink "$(BUILD)/$$file") in */*) follow=-L ;; *) follow=-P ;; esac && \
	    cp -R $$follow --remove-destination "$(BUILD)/$$file" "$$TREE/$${file%/*}" || exit; done
	$(Q)cp -R --remove-destination share/* jobs configs README.md "$$TREE/share/rankwise"
	$(Q)cp share/packaging/modulefile "$$TREE/share/modulefiles/rankwise/$(VERSION)"
	$(Q)cp share/packaging/modulefile-adopt "$$TREE/share/modulefiles/rankwise-adopt/$(VERSION)"
	$(Q)for command in $(COMMAND_NAMES); do ln -sf ../../rankwise/completions/rankwise.bash \
	    "$$TREE/share/bash-completion/completions/$$command"; done
	@echo "Installed. Put $$TREE/bin on PATH, or: module use $$TREE/share/modulefiles"

$(BUILD)/lib/cmake/Rankwise/%.cmake: share/packaging/%.cmake Makefile
	$(call say,GEN)
	$(Q)sed 's/@VERSION@/$(VERSION)/' $< >$@

TARGETS += $(patsubst share/packaging/%,$(BUILD)/lib/cmake/Rankwise/%,$(wildcard share/packaging/*.cmake))

dist: ## pack the committed source as build/rankwise-VERSION.tar.gz
	@mkdir -p $(BUILD)
	git archive --prefix=rankwise-$(VERSION)/ --output=$(BUILD)/rankwise-$(VERSION).tar.gz HEAD
