//! Gathers concurrent callers' inputs into batches. There is no timer and no thread of its own:
//! when the model is free, one of the waiting callers runs what has queued up.

use std::collections::{HashMap, VecDeque};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use super::{Input, Outputs};
use crate::VisionError;

type Ticket = u64;
type Outcome = Result<Outputs, VisionError>;

pub(super) struct Batcher {
    /// How many batches may run at once.
    lanes: usize,
    largest_batch: usize,
    queue: Mutex<Queue>,
    batch_ended: Condvar,
}

#[derive(Default)]
struct Queue {
    next_ticket: Ticket,
    waiting: VecDeque<(Ticket, Input)>,
    running: usize,
    finished: HashMap<Ticket, Outcome>,
}

impl Batcher {
    pub fn new(lanes: usize, largest_batch: usize) -> Self {
        Self { lanes, largest_batch, queue: Mutex::default(), batch_ended: Condvar::new() }
    }

    /// Each input's outputs, in order. Every caller must pass the same `model`.
    pub fn run(
        &self,
        inputs: Vec<Input>,
        model: impl Fn(&[&Input]) -> Result<Vec<Outputs>, VisionError>,
    ) -> Result<Vec<Outputs>, VisionError> {
        let mut queue = self.lock();
        let tickets = queue.next_ticket..queue.next_ticket + inputs.len() as Ticket;
        queue.next_ticket = tickets.end;
        queue.waiting.extend(tickets.clone().zip(inputs));
        while !tickets.clone().all(|ticket| queue.finished.contains_key(&ticket)) {
            if queue.running == self.lanes || queue.waiting.is_empty() {
                queue = self.batch_ended.wait(queue).unwrap_or_else(PoisonError::into_inner);
                continue;
            }
            let (taken, batch): (Vec<_>, Vec<_>) = queue.take(self.largest_batch).into_iter().unzip();
            queue.running += 1;
            drop(queue);
            let outcomes = run_isolating_faults(&batch.iter().collect::<Vec<_>>(), &model);
            queue = self.lock();
            queue.running -= 1;
            queue.finished.extend(taken.into_iter().zip(outcomes));
            self.batch_ended.notify_all();
        }
        // All are removed before the first error ends the collecting.
        let outcomes: Vec<_> = tickets.filter_map(|ticket| queue.finished.remove(&ticket)).collect();
        outcomes.into_iter().collect()
    }

    fn lock(&self) -> MutexGuard<'_, Queue> {
        self.queue.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Queue {
    /// The oldest input, and the next of its shape.
    fn take(&mut self, most: usize) -> Vec<(Ticket, Input)> {
        let shape = self.waiting[0].1.shape;
        let next = || {
            let index = self.waiting.iter().position(|(_, input)| input.shape == shape)?;
            self.waiting.remove(index)
        };
        std::iter::from_fn(next).take(most).collect()
    }
}

/// A batch that fails is run again one by one, so that a bad input fails only itself.
fn run_isolating_faults(
    batch: &[&Input],
    model: &impl Fn(&[&Input]) -> Result<Vec<Outputs>, VisionError>,
) -> Vec<Outcome> {
    // A panic that escaped would leave the batch's other callers waiting for ever.
    let outcome = catch_unwind(AssertUnwindSafe(|| model(batch)))
        .unwrap_or_else(|_| Err(VisionError::BadFrame("running a model panicked".into())));
    match outcome {
        Ok(outputs) => outputs.into_iter().map(Ok).collect(),
        Err(error) if batch.len() == 1 => vec![Err(error)],
        Err(_) => batch.chunks(1).flat_map(|single| run_isolating_faults(single, model)).collect(),
    }
}

#[cfg(test)]
mod tests {
    use std::thread;

    use super::*;

    const BAD: f32 = -1.0;
    const FATAL: f32 = -2.0;

    /// Queues callers of `(width, value)` behind a busy model that doubles values. Returns the
    /// sizes of the batches that followed, and each caller's result.
    fn run_behind_a_busy_model(callers: &[(usize, f32)]) -> (Vec<usize>, Vec<Option<f32>>) {
        let (batcher, sizes) = (&Batcher::new(1, 3), Mutex::new(Vec::new()));
        let model = |batch: &[&Input]| {
            sizes.lock().unwrap().push(batch.len());
            let double = |input: &&Input| match input.values[0] {
                BAD => Err(VisionError::BadFrame("bad".into())),
                FATAL => panic!("fatal"),
                value => Ok(vec![vec![2.0 * value]]),
            };
            batch.iter().map(double).collect()
        };
        batcher.lock().running = 1;
        let results = thread::scope(|scope| {
            let mut threads = Vec::new();
            for &(width, value) in callers {
                let input = Input { shape: [1, 1, width], values: vec![value; width] };
                threads.push(scope.spawn(move || batcher.run(vec![input], model)));
                while batcher.lock().waiting.len() < threads.len() {
                    thread::yield_now();
                }
            }
            batcher.lock().running = 0;
            batcher.batch_ended.notify_all();
            threads.into_iter().map(|thread| Some(thread.join().unwrap().ok()?[0][0][0])).collect()
        });
        assert!(batcher.lock().finished.is_empty());
        (sizes.into_inner().unwrap(), results)
    }

    #[test]
    fn a_free_model_takes_what_waits_up_to_the_limit_one_shape_at_a_time() {
        let (sizes, results) =
            run_behind_a_busy_model(&[(1, 1.0), (2, 2.0), (1, 3.0), (1, 4.0), (1, 5.0), (2, 6.0)]);
        assert_eq!(sizes, [3, 2, 1]);
        assert_eq!(results, [2.0, 4.0, 6.0, 8.0, 10.0, 12.0].map(Some));
    }

    #[test]
    fn a_bad_input_fails_only_its_own_caller() {
        for bad in [BAD, FATAL] {
            let (_, results) = run_behind_a_busy_model(&[(1, 1.0), (1, bad), (1, 3.0)]);
            assert_eq!(results, [Some(2.0), None, Some(6.0)]);
        }
    }

    #[test]
    fn callers_run_side_by_side_while_lanes_are_free() {
        let (batcher, all_inside) = (Batcher::new(4, 1), std::sync::Barrier::new(4));
        let model = |batch: &[&Input]| {
            all_inside.wait();
            Ok(vec![vec![batch[0].values.clone()]])
        };
        thread::scope(|scope| {
            for value in [1.0, 2.0, 3.0, 4.0] {
                let (batcher, input) = (&batcher, Input { shape: [1; 3], values: vec![value] });
                scope.spawn(move || assert_eq!(batcher.run(vec![input], model).unwrap(), [[[value]]]));
            }
        });
    }
}
