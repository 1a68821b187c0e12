.PHONY: test-tracy
test-tracy: all ## with TRACY=FOLDER, and Tracy's tools on PATH: test streaming and importing
	@bash tests/runtime/trace/with_tracy.sh
