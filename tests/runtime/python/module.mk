.PHONY: test-pythons
test-pythons: all ## with PYTHONS='PATH...': check each interpreter's frames and offsets
	@test -n "$(PYTHONS)" || { echo "name the interpreters in PYTHONS" >&2; exit 2; }
	@for python in $(PYTHONS); do \
	    $$python -VV && for file in frames embedded; do \
	        PYTHON=$$python bash tests/runtime/python/test_$$file.sh || exit; done || exit; done
