.PHONY: test-time-limit
test-time-limit: all ## run jobs into Slurm's real time limit, which takes two minutes
	@bash tests/jobs/time_limit.sh
