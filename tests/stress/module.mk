.PHONY: stress
stress: all ## kill 300 jobs at random moments; KILLS and SEED change that
	@KILLS=$(or $(KILLS),300) bash tests/stress/test_stress.sh
