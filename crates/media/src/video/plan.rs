//! Which packets must be decoded to see each sample.
//!
//! Packets wait here undecoded until a sample needs them. If a keyframe comes first, they never are.

use std::collections::VecDeque;

use super::Keyframes;
use super::schedule::{SLACK_SECONDS, Schedule, Window};

/// Waiting packets beyond this are decoded at once, so that memory does not grow with the gap between keyframes.
pub const MAX_PENDING_BYTES: usize = 64 << 20;
/// What a packet costs besides its data.
const PACKET_OVERHEAD_BYTES: usize = 512;

/// One compressed frame.
pub struct Coded<T> {
    pub data: T,
    pub bytes: usize,
    /// The second at which it is shown.
    pub shown: f64,
    /// The second at which it is decoded. No later packet is shown before it.
    pub decoded: f64,
    pub is_key: bool,
}

pub enum Step<T> {
    /// Packets were left out, and the next is a keyframe.
    Restart,
    /// Keep the picture that is on screen at this second.
    Sample(f64),
    Decode(Coded<T>),
    /// Decode it only if other frames refer to it.
    DecodeIfReference(Coded<T>),
}

pub struct Planner<T> {
    schedule: Schedule,
    keyframes: Keyframes,
    /// An interlaced picture may be two packets, which only decode together.
    is_interlaced: bool,
    /// When the first packet that can be decoded is shown.
    start: Option<f64>,
    pending: VecDeque<Coded<T>>,
    pending_bytes: usize,
    needs_restart: bool,
    steps: Vec<Step<T>>,
}

impl<T> Planner<T> {
    pub fn new(schedule: Schedule, keyframes: Keyframes, is_interlaced: bool) -> Self {
        let (pending, steps) = (VecDeque::new(), Vec::new());
        Self {
            schedule,
            keyframes,
            is_interlaced,
            start: None,
            pending,
            pending_bytes: 0,
            needs_restart: false,
            steps,
        }
    }

    /// The second by which the next sample is taken.
    pub fn next_due(&self) -> Option<f64> {
        self.window().map(|window| window.latest)
    }

    /// Takes packets in the order of decoding.
    pub fn push(&mut self, mut packet: Coded<T>) -> Vec<Step<T>> {
        if self.keyframes == Keyframes::Ignored {
            packet.is_key = self.start.is_none();
        }
        if self.start.is_none() && !packet.is_key {
            return Vec::new();
        }
        self.start.get_or_insert(packet.shown);
        let (decoded, is_key) = (packet.decoded, packet.is_key);
        self.pending_bytes += packet.bytes + PACKET_OVERHEAD_BYTES;
        self.pending.push_back(packet);
        while let Some(window) = self.window().filter(|window| decoded > window.latest + SLACK_SECONDS) {
            self.sample(window);
        }
        if let Some(window) = self.window().filter(|_| is_key) {
            self.drop_before_last_keyframe(window);
        }
        while self.pending_bytes > MAX_PENDING_BYTES {
            self.decode(1, None);
        }
        std::mem::take(&mut self.steps)
    }

    /// After a seek.
    pub fn forget_pending(&mut self) {
        self.drop_first(self.pending.len());
        self.needs_restart = true;
    }

    /// `end` is the second at which the last frame leaves the screen.
    pub fn finish(mut self, end: f64) -> Vec<Step<T>> {
        let Some(start) = self.start else { return Vec::new() };
        while let Some(window) = self.window().filter(|window| window.latest + SLACK_SECONDS < end) {
            self.sample(window);
        }
        if !self.schedule.has_begun() {
            self.sample(Window { earliest: 0.0, latest: start.max(end / 2.0) });
        }
        self.steps
    }

    fn window(&self) -> Option<Window> {
        let window = self.schedule.window()?;
        Some(Window { latest: window.latest.max(self.start.unwrap_or(0.0)), ..window })
    }

    fn sample(&mut self, window: Window) {
        self.drop_before_last_keyframe(window);
        let usable = window.earliest - SLACK_SECONDS..=window.latest + SLACK_SECONDS;
        let keyframe = self.pending.front().filter(|first| first.is_key && usable.contains(&first.shown));
        let (second, count, on_screen) = match keyframe {
            Some(keyframe) => (keyframe.shown.max(0.0), 1, Some(0)),
            None => {
                let due =
                    || self.pending.iter().enumerate().filter(|(_, packet)| packet.shown <= *usable.end());
                let on_screen = due().max_by(|a, b| a.1.shown.total_cmp(&b.1.shown)).map(|(index, _)| index);
                (window.latest, due().next_back().map_or(0, |(index, _)| index + 1), on_screen)
            }
        };
        self.schedule.take(second);
        self.restart_if_needed();
        self.steps.push(Step::Sample(second));
        let second_field =
            self.is_interlaced && count > 0 && self.pending.get(count).is_some_and(|next| !next.is_key);
        self.decode(count + usize::from(second_field), on_screen);
    }

    fn decode(&mut self, count: usize, on_screen: Option<usize>) {
        self.restart_if_needed();
        for (index, packet) in self.pending.drain(..count).enumerate() {
            self.pending_bytes -= packet.bytes + PACKET_OVERHEAD_BYTES;
            let is_needed =
                Some(index) == on_screen || self.is_interlaced || self.keyframes == Keyframes::Ignored;
            self.steps.push(if is_needed { Step::Decode(packet) } else { Step::DecodeIfReference(packet) });
        }
    }

    fn restart_if_needed(&mut self) {
        if std::mem::take(&mut self.needs_restart) {
            self.steps.push(Step::Restart);
        }
    }

    fn drop_before_last_keyframe(&mut self, window: Window) {
        let is_in_time = |packet: &Coded<T>| packet.is_key && packet.shown <= window.latest + SLACK_SECONDS;
        self.drop_first(self.pending.iter().rposition(is_in_time).unwrap_or(0));
    }

    fn drop_first(&mut self, count: usize) {
        self.needs_restart |= count > 0;
        for packet in self.pending.drain(..count) {
            self.pending_bytes -= packet.bytes + PACKET_OVERHEAD_BYTES;
        }
    }
}
