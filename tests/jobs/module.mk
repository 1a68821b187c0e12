.PHONY: test-requeue
test-requeue: all ## requeue a job at Slurm's real time limit, which takes three minutes
	@bash tests/jobs/time_limit.sh
