.PHONY: test-requeue
test-requeue: all ## requeue a job at Slurm's real time limit, which takes three minutes
	@bash tests/jobs/time_limit.sh

.PHONY: test-openfoam
test-openfoam: all ## run configs/openfoam.yaml, which needs Debian's openfoam and openfoam-examples
	@bash tests/jobs/openfoam.sh
