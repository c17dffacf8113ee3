//! Any sound track to stereo, at 48 kHz unless another rate is asked for.

use std::cmp::Reverse;
use std::ops::Range;

use ffmpeg_next::format::context::Input;
use ffmpeg_next::format::stream::Disposition;
use ffmpeg_next::{Dictionary, Packet, Rational, codec, decoder, filter, frame, media};

pub const SAMPLE_RATE: usize = 48_000;
/// What cameras record and what music is kept in.
pub const DECODERS: &str = "aac,aac_latm,mp3float,mp2,mp2float,mp1,mp1float,ac3,eac3,dca,alac,flac,opus,vorbis,\
    wmav1,wmav2,wmapro,wmalossless,ape,wavpack,amrnb,amrwb,nellymoser,qdm2,adpcm_ima_wav,adpcm_ima_qt,adpcm_ms,\
    adpcm_swf,pcm_u8,pcm_s8,pcm_s16le,pcm_s16be,pcm_s24le,pcm_s24be,pcm_s32le,pcm_s32be,pcm_f32le,pcm_f32be,\
    pcm_f64le,pcm_f64be,pcm_alaw,pcm_mulaw,pcm_bluray,pcm_dvd";
/// Decoders need the packets before to be exact, and a packet of an AVI file can be a second long.
const LEAD_SECONDS: f64 = 1.1;
/// A timestamp further than this from where the sound has got to is a gap, and not rounding.
const MIN_GAP_SECONDS: f64 = 0.04;

/// Left and right.
pub type Sample = [f32; 2];

/// Sound without a break.
pub struct Passage {
    pub start: f64,
    pub samples: Vec<Sample>,
}

pub struct SoundTrack {
    /// The stream's.
    pub index: usize,
    wanted: Range<f64>,
    rate: usize,
    codec: decoder::Opened,
    time_base: Rational,
    /// The second of the last packet that stated one.
    reached: f64,
    /// The second at which the decoded sound ends.
    end: f64,
    /// With the description of what it takes.
    converter: Option<(String, filter::Graph)>,
    passages: Vec<Passage>,
}

impl SoundTrack {
    /// The default track among those that can be decoded, of which the seconds `wanted` will be.
    pub fn open(input: &Input, wanted: Range<f64>) -> Option<Self> {
        let mut streams: Vec<_> =
            input.streams().filter(|stream| stream.parameters().medium() == media::Type::Audio).collect();
        streams.sort_by_key(|stream| Reverse(stream.disposition().contains(Disposition::DEFAULT)));
        let (stream, codec) = streams.into_iter().find_map(|stream| {
            let mut decoder = codec::Context::from_parameters(stream.parameters()).ok()?.decoder();
            decoder.set_packet_time_base(stream.time_base());
            let options = Dictionary::from_iter([("codec_whitelist", DECODERS)]);
            let codec = decoder.open_as_with(stream.parameters().id(), options).ok()?;
            Some((stream, codec))
        })?;
        let (index, time_base) = (stream.index(), stream.time_base());
        Some(Self {
            index,
            wanted,
            rate: SAMPLE_RATE,
            codec,
            time_base,
            reached: 0.0,
            end: 0.0,
            converter: None,
            passages: Vec::new(),
        })
    }

    pub fn at_rate(self, rate: usize) -> Self {
        Self { rate, ..self }
    }

    /// `origin` is the stream's own time at second 0. Packets of other streams are ignored.
    pub fn push(&mut self, packet: &Packet, origin: f64) {
        if packet.stream() != self.index || packet.size() == 0 || self.is_complete() {
            return;
        }
        let seconds_per_tick = f64::from(self.time_base);
        let second = |ticks: i64| ticks as f64 * seconds_per_tick - origin;
        self.reached = packet.pts().map_or(self.reached, second);
        if self.reached < self.wanted.start - LEAD_SECONDS || self.reached > self.wanted.end {
            return;
        }
        // A damaged packet costs its own sound.
        self.codec.send_packet(packet).ok();
        let mut decoded = frame::Audio::empty();
        while self.codec.receive_frame(&mut decoded).is_ok() {
            self.convert(decoded.pts().map_or(self.end, second), &decoded);
        }
    }

    /// Counts samples, so that no timestamps can make it hold more.
    pub fn is_complete(&self) -> bool {
        let samples: usize = self.passages.iter().map(|passage| passage.samples.len()).sum();
        samples as f64 > (self.wanted.end - self.wanted.start + 2.0 * LEAD_SECONDS) * self.rate as f64
    }

    /// What has been decoded so far, so that a long track need not be held.
    pub fn take(&mut self) -> Vec<Passage> {
        let going_on = self.passages.last().map(|last| Passage {
            start: last.start + last.samples.len() as f64 / self.rate as f64,
            samples: Vec::new(),
        });
        std::mem::replace(&mut self.passages, Vec::from_iter(going_on))
    }

    pub fn finish(mut self) -> Vec<Passage> {
        self.end_passage();
        self.passages
    }

    fn convert(&mut self, second: f64, decoded: &frame::Audio) -> Option<()> {
        let (rate, format) = (decoded.rate(), decoded.format().name());
        let layout = decoded.channel_layout();
        let channels = match layout.0.order {
            ffmpeg_next::ffi::AVChannelOrder::AV_CHANNEL_ORDER_NATIVE => {
                format!("channel_layout={:#x}", layout.bits())
            }
            _ => format!("channels={}", layout.channels()),
        };
        let kind = format!("sample_rate={rate}:sample_fmt={format}:{channels}");
        let is_same = self.converter.as_ref().is_some_and(|(taken, _)| *taken == kind);
        if !is_same || (second - self.end).abs() > MIN_GAP_SECONDS {
            self.end_passage();
            self.converter = Some((kind.clone(), converter(&kind, self.rate)?));
            self.passages.push(Passage { start: second, samples: Vec::new() });
            self.end = second;
        }
        self.end += decoded.samples() as f64 / f64::from(rate);
        self.converter.as_mut()?.1.get("in")?.source().add(decoded).ok()?;
        self.collect()
    }

    fn end_passage(&mut self) -> Option<()> {
        self.converter.as_mut()?.1.get("in")?.source().flush().ok();
        self.collect();
        self.converter = None;
        Some(())
    }

    fn collect(&mut self) -> Option<()> {
        let (mut output, passage) = (self.converter.as_mut()?.1.get("out")?, self.passages.last_mut()?);
        let mut converted = frame::Audio::empty();
        // A file of floating-point samples can hold anything.
        let sane = |value: f32| if value.is_finite() { value.clamp(-4.0, 4.0) } else { 0.0 };
        while output.sink().frame(&mut converted).is_ok() {
            let sides = converted.plane::<f32>(0).iter().zip(converted.plane::<f32>(1));
            passage.samples.extend(sides.map(|(&left, &right)| [left, right].map(sane)));
        }
        Some(())
    }
}

fn converter(kind: &str, rate: usize) -> Option<filter::Graph> {
    let mut graph = filter::Graph::new();
    graph.add(&filter::find("abuffer")?, "in", kind).ok()?;
    graph.add(&filter::find("abuffersink")?, "out", "").ok()?;
    let format = format!("aformat=sample_fmts=fltp:sample_rates={rate}:channel_layouts=stereo");
    graph.output("in", 0).ok()?.input("out", 0).ok()?.parse(&format).ok()?;
    graph.validate().ok()?;
    Some(graph)
}
