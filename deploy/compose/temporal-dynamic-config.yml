# The same values as the embedded stack's, in cli/src/stack/temporal.rs.

# The default of 20 polls a second adds up to 50 ms to every step.
history.transferProcessorMaxPollRPS:
  - value: 1000

# Fairness keys are ignored without this, and order exactly only in one partition.
matching.enableFairness:
  - value: true
matching.numTaskqueueReadPartitions:
  - value: 1
matching.numTaskqueueWritePartitions:
  - value: 1

system.enableActivityEagerExecution:
  - value: true
