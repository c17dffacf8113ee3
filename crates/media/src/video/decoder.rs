//! Carries out the plan, and finds the picture that is on screen at each sample's second.

use std::collections::VecDeque;

use ffmpeg_next::{Dictionary, Discard, Packet, codec, decoder, frame};

use super::container::{Container, DECODERS};
use super::plan::{Coded, Step};
use super::samples::Samples;
use super::schedule::SLACK_SECONDS;
use crate::Sink;
use crate::error::PrepareError;
use crate::limits::MAX_VIDEO_PIXELS;

/// The clock on which packets pass through the decoder.
pub const TICKS_PER_SECOND: f64 = 1e6;

pub struct Decoder {
    codec: decoder::Opened,
    /// The seconds that still wait for their picture, in order.
    wanted: VecDeque<f64>,
    on_screen: Option<frame::Video>,
    samples: Samples,
}

impl Decoder {
    /// `None` for a codec that is not allowed.
    pub fn open(container: &Container, samples: Samples) -> Option<Self> {
        // Videos are decoded side by side, and one thread each costs the least CPU and memory.
        let codec = open_codec(container, 1)?;
        Some(Self { codec, wanted: VecDeque::new(), on_screen: None, samples })
    }

    pub fn run(&mut self, step: Step<Packet>, sink: &mut Sink) -> Result<(), PrepareError> {
        match step {
            Step::Restart => self.drain(sink),
            Step::Sample(second) => {
                self.wanted.push_back(second);
                Ok(())
            }
            Step::Decode(packet) => self.decode(packet, Discard::Default, sink),
            Step::DecodeIfReference(packet) => self.decode(packet, Discard::NonReference, sink),
        }
    }

    pub fn finish(mut self, sink: &mut Sink) -> Result<Samples, PrepareError> {
        self.drain(sink)?;
        Ok(self.samples)
    }

    fn decode(&mut self, packet: Coded<Packet>, skip: Discard, sink: &mut Sink) -> Result<(), PrepareError> {
        sink.show_progress()?;
        let Coded { mut data, shown, .. } = packet;
        data.set_pts(Some((shown * TICKS_PER_SECOND).round() as i64));
        self.codec.skip_frame(skip);
        // A damaged packet costs its own frame.
        self.codec.send_packet(&data).ok();
        self.receive(sink)
    }

    fn receive(&mut self, sink: &mut Sink) -> Result<(), PrepareError> {
        let mut next = frame::Video::empty();
        while self.codec.receive_frame(&mut next).is_ok() {
            let shown = next.pts().map_or(f64::NEG_INFINITY, |ticks| ticks as f64 / TICKS_PER_SECOND);
            while let Some(second) = self.wanted.pop_front_if(|second| *second + SLACK_SECONDS < shown) {
                self.samples.add(second, Some(self.on_screen.as_ref().unwrap_or(&next)), sink)?;
            }
            self.on_screen = Some(std::mem::replace(&mut next, frame::Video::empty()));
        }
        Ok(())
    }

    fn drain(&mut self, sink: &mut Sink) -> Result<(), PrepareError> {
        self.codec.send_eof().ok();
        self.receive(sink)?;
        let last = self.on_screen.take();
        while let Some(second) = self.wanted.pop_front() {
            self.samples.add(second, last.as_ref(), sink)?;
        }
        self.codec.flush();
        Ok(())
    }
}

/// `None` for a codec that is not allowed.
pub fn open_codec(container: &Container, threads: u32) -> Option<decoder::Opened> {
    let parameters = container.stream().parameters();
    let id = parameters.id();
    let (threads, max_pixels) = (threads.to_string(), MAX_VIDEO_PIXELS.to_string());
    let options = [("codec_whitelist", DECODERS), ("threads", &threads), ("max_pixels", &max_pixels)];
    let context = codec::Context::from_parameters(parameters).ok()?;
    context.decoder().open_as_with(id, Dictionary::from_iter(options)).ok()
}
