//! The CPU and GPU workers: queues, slots and shutdown.
