//! Gathers concurrent callers' inputs into batches. There is no timer and no thread of its own:
//! when the model is free, one of the waiting callers runs what has queued up.

use std::collections::{HashMap, VecDeque};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Condvar, Mutex, PoisonError};

use mekiki_domain::picture::Picture;

use super::{Outputs, lock};
use crate::VisionError;

type Ticket = u64;
type Outcome = Result<Outputs, VisionError>;

pub(super) struct Batcher {
    /// How many batches may run at once.
    at_once: usize,
    /// The sizes of batch that the model runs, the smallest first.
    sizes: Vec<usize>,
    queue: Mutex<Queue>,
    batch_ended: Condvar,
}

#[derive(Default)]
struct Queue {
    next_ticket: Ticket,
    waiting: VecDeque<(Ticket, Picture)>,
    running: usize,
    finished: HashMap<Ticket, Outcome>,
}

impl Batcher {
    pub fn new(at_once: usize, sizes: Vec<usize>) -> Self {
        Self { at_once, sizes, queue: Mutex::default(), batch_ended: Condvar::new() }
    }

    /// Each input's outputs, in order. Every caller must pass the same `model`.
    pub fn run(
        &self,
        inputs: Vec<Picture>,
        model: impl Fn(&[&Picture]) -> Result<Vec<Outputs>, VisionError>,
    ) -> Result<Vec<Outputs>, VisionError> {
        let mut queue = lock(&self.queue);
        let tickets = queue.next_ticket..queue.next_ticket + inputs.len() as Ticket;
        queue.next_ticket = tickets.end;
        queue.waiting.extend(tickets.clone().zip(inputs));
        while !tickets.clone().all(|ticket| queue.finished.contains_key(&ticket)) {
            if queue.running == self.at_once || queue.waiting.is_empty() {
                queue = self.batch_ended.wait(queue).unwrap_or_else(PoisonError::into_inner);
                continue;
            }
            let (taken, batch): (Vec<_>, Vec<_>) = queue.take(&self.sizes).into_iter().unzip();
            queue.running += 1;
            drop(queue);
            let outcomes = run_isolating_faults(&batch.iter().collect::<Vec<_>>(), &model);
            queue = lock(&self.queue);
            queue.running -= 1;
            queue.finished.extend(taken.into_iter().zip(outcomes));
            self.batch_ended.notify_all();
        }
        // All are removed before the first error ends the collecting.
        let outcomes: Vec<_> = tickets.filter_map(|ticket| queue.finished.remove(&ticket)).collect();
        outcomes.into_iter().collect()
    }
}

impl Queue {
    /// The oldest input and the next of its size: the largest batch that would be more than half full.
    fn take(&mut self, sizes: &[usize]) -> Vec<(Ticket, Picture)> {
        let size = self.waiting[0].1.size;
        let alike =
            self.waiting.iter().filter(|(_, input)| input.size == size).take(sizes[sizes.len() - 1]).count();
        let most = sizes.iter().copied().rfind(|&most| 2 * alike > most).unwrap_or(sizes[0]);
        let next = || {
            let index = self.waiting.iter().position(|(_, input)| input.size == size)?;
            self.waiting.remove(index)
        };
        std::iter::from_fn(next).take(most).collect()
    }
}

/// A batch that fails is run again one by one, so that a bad input fails only itself.
fn run_isolating_faults(
    batch: &[&Picture],
    model: &impl Fn(&[&Picture]) -> Result<Vec<Outputs>, VisionError>,
) -> Vec<Outcome> {
    // A panic that escaped would leave the batch's other callers waiting for ever.
    let outcome = catch_unwind(AssertUnwindSafe(|| model(batch)))
        .unwrap_or_else(|_| Err(VisionError::BadFrame("running a model panicked".into())));
    match outcome {
        Ok(outputs) => outputs.into_iter().map(Ok).collect(),
        Err(error) if batch.len() == 1 => vec![Err(error)],
        Err(error) => {
            tracing::warn!("a batch of {} pictures failed, so each runs alone: {error}", batch.len());
            batch.chunks(1).flat_map(|single| run_isolating_faults(single, model)).collect()
        }
    }
}

#[cfg(test)]
mod tests {
    use std::thread;

    use super::*;

    const BAD: u8 = 254;
    const FATAL: u8 = 255;

    fn picture(width: usize, value: u8) -> Picture {
        Picture { size: crate::runtime::size(width, 1), rgb: vec![value; 3 * width] }
    }

    /// Queues callers of `(width, value)` behind a busy model that doubles values. Returns the
    /// sizes of the batches that followed, and each caller's result.
    fn run_behind_a_busy_model(batches: &[usize], callers: &[(usize, u8)]) -> (Vec<usize>, Vec<Option<f32>>) {
        let (batcher, sizes) = (&Batcher::new(1, batches.to_vec()), Mutex::new(Vec::new()));
        let model = |batch: &[&Picture]| {
            sizes.lock().unwrap().push(batch.len());
            let double = |input: &&Picture| match input.rgb[0] {
                BAD => Err(VisionError::BadFrame("bad".into())),
                FATAL => panic!("fatal"),
                value => Ok(vec![vec![2.0 * f32::from(value)]]),
            };
            batch.iter().map(double).collect()
        };
        lock(&batcher.queue).running = 1;
        let results = thread::scope(|scope| {
            let mut threads = Vec::new();
            for &(width, value) in callers {
                let input = picture(width, value);
                threads.push(scope.spawn(move || batcher.run(vec![input], model)));
                while lock(&batcher.queue).waiting.len() < threads.len() {
                    thread::yield_now();
                }
            }
            lock(&batcher.queue).running = 0;
            batcher.batch_ended.notify_all();
            threads.into_iter().map(|thread| Some(thread.join().unwrap().ok()?[0][0][0])).collect()
        });
        assert!(lock(&batcher.queue).finished.is_empty());
        (sizes.into_inner().unwrap(), results)
    }

    #[test]
    fn a_free_model_takes_what_waits_up_to_the_limit_one_shape_at_a_time() {
        let (sizes, results) =
            run_behind_a_busy_model(&[3], &[(1, 1), (2, 2), (1, 3), (1, 4), (1, 5), (2, 6)]);
        assert_eq!(sizes, [3, 2, 1]);
        assert_eq!(results, [2.0, 4.0, 6.0, 8.0, 10.0, 12.0].map(Some));
    }

    #[test]
    fn a_batch_is_taken_only_if_it_is_more_than_half_full() {
        for (waiting, batches) in [(2, &[1, 1][..]), (3, &[3]), (8, &[4, 4]), (9, &[9]), (21, &[16, 4, 1])] {
            assert_eq!(run_behind_a_busy_model(&[1, 4, 16], &vec![(1, 1); waiting]).0, batches);
        }
    }

    #[test]
    fn a_bad_input_fails_only_its_own_caller() {
        for bad in [BAD, FATAL] {
            let (_, results) = run_behind_a_busy_model(&[3], &[(1, 1), (1, bad), (1, 3)]);
            assert_eq!(results, [Some(2.0), None, Some(6.0)]);
        }
    }

    #[test]
    fn callers_run_side_by_side_up_to_the_limit() {
        let (batcher, all_inside) = (Batcher::new(4, vec![1]), std::sync::Barrier::new(4));
        let model = |batch: &[&Picture]| {
            all_inside.wait();
            Ok(vec![vec![vec![f32::from(batch[0].rgb[0])]]])
        };
        thread::scope(|scope| {
            for value in [1, 2, 3, 4] {
                let (batcher, input) = (&batcher, picture(1, value));
                scope.spawn(move || {
                    assert_eq!(batcher.run(vec![input], model).unwrap(), [[[f32::from(value)]]])
                });
            }
        });
    }
}
