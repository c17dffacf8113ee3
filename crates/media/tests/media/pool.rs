//! Real child processes, which a shell wrapper counts and lets misbehave.

use std::fs;
use std::ops::ControlFlow;
use std::sync::LazyLock;
use std::time::Duration;

use mekiki_domain::media_info::PrepareSettings;
use mekiki_media::{DecoderLimits, DecoderPool, Output, PrepareError};
use rustix::process::{Pid, Signal, kill_process, test_kill_process};

use crate::support::*;

/// What a child says when it has started.
const READY: &str = r#"printf '\007\0\0\0\0\0\0\0"Ready"' >&0"#;

/// Its frames overfill the socket, so a child is still at work when the first one arrives.
static LONG_VIDEO: LazyLock<Vec<u8>> = LazyLock::new(|| {
    ffmpeg(b"", "-f lavfi -i color=s=320x240:r=1:d=24,noise=alls=99:allf=t -c:v mjpeg a.avi")
});

struct Watched {
    pool: DecoderPool,
    folder: tempfile::TempDir,
}

impl Watched {
    /// `script` runs in each child before the decoder does, with `$n` the child's number from 1.
    fn new(script: &str, limits: DecoderLimits) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let script = format!("cd \"$0\"; echo $$ >> pids; n=$(wc -l < pids); {script}\nexec \"$1\"");
        let args = vec!["-c".into(), script.into(), folder.path().into(), DECODER.into()];
        Self { pool: DecoderPool::new("/bin/sh".into(), args, limits), folder }
    }

    fn plain() -> Self {
        Self::new("", DecoderLimits::default())
    }

    fn children(&self) -> Vec<Pid> {
        let pids = fs::read_to_string(self.folder.path().join("pids")).unwrap();
        pids.lines().map(|pid| Pid::from_raw(pid.parse().unwrap()).unwrap()).collect()
    }

    fn prepare(&self, bytes: &[u8]) -> Result<Prepared, PrepareError> {
        self.prepare_signalling(bytes, &[])
    }

    /// Each child in turn gets the next signal when its first frame arrives.
    fn prepare_signalling(&self, bytes: &[u8], signals: &[Signal]) -> Result<Prepared, PrepareError> {
        let mut signals = signals.iter();
        collect(|emit| {
            self.pool.prepare(&file_of(bytes), &PrepareSettings::default(), None, &mut |output| {
                if matches!(output, Output::Frame { index: 0, .. })
                    && let Some(&signal) = signals.next()
                {
                    kill_process(*self.children().last().unwrap(), signal).unwrap();
                }
                emit(output)
            })
        })
    }
}

#[test]
fn one_child_serves_file_after_file_with_the_results_of_this_process() {
    let watched = Watched::plain();
    for bytes in [jpeg(&card()), clip(card(), "a.mp4")] {
        let (pooled, direct) =
            (watched.prepare(&bytes).unwrap(), try_prepare(&bytes, &Default::default()).unwrap());
        assert_eq!(pooled.info, direct.info);
        assert!(
            (pooled.frames, pooled.poster, pooled.thumbnail)
                == (direct.frames, direct.poster, direct.thumbnail)
        );
        assert_eq!(rejection_code(watched.prepare(b"no picture")), "unsupported_format");
    }
    let children = watched.children();
    assert_eq!(children.len(), 1);
    drop(watched);
    assert!(test_kill_process(children[0]).is_err());
}

#[test]
fn a_child_outlives_the_thread_that_started_it() {
    let watched = Watched::plain();
    for _ in 0..2 {
        std::thread::scope(|scope| {
            scope.spawn(|| watched.prepare(&card_png()).unwrap().assert_is_card("")).join().unwrap()
        });
    }
    assert_eq!(watched.children().len(), 1);
}

#[test]
fn a_child_has_no_secrets_and_its_own_process_group() {
    let watched = Watched::new("env > env", DecoderLimits::default());
    watched.prepare(&card_png()).unwrap();
    let environment = fs::read_to_string(watched.folder.path().join("env")).unwrap();
    assert!(std::env::var("CARGO_MANIFEST_DIR").is_ok() && !environment.contains("CARGO_MANIFEST_DIR"));
    let child = watched.children()[0];
    assert_eq!(rustix::process::getpgid(Some(child)).unwrap(), child);
}

#[test]
fn a_crash_rejects_only_when_it_recurs_in_fresh_children() {
    let watched = Watched::plain();
    watched.prepare(&card_png()).unwrap();
    // The first of the two is not fresh.
    assert_eq!(watched.prepare_signalling(&LONG_VIDEO, &[Signal::ABORT; 2]).unwrap().frames.len(), 12);
    assert_eq!(
        rejection_code(watched.prepare_signalling(&LONG_VIDEO, &[Signal::ABORT; 3])),
        "decoder_crashed"
    );
    watched.prepare(&card_png()).unwrap().assert_is_card("the next file");
    assert_eq!(watched.children().len(), 6);
}

#[test]
fn a_kill_from_outside_never_rejects() {
    let watched = Watched::plain();
    assert_eq!(
        watched.prepare_signalling(&LONG_VIDEO, &[Signal::KILL, Signal::TERM]).unwrap().frames.len(),
        12
    );
    kill_process(*watched.children().last().unwrap(), Signal::KILL).unwrap();
    watched.prepare(&card_png()).unwrap().assert_is_card("killed while idle");
    assert!(matches!(watched.prepare_signalling(&LONG_VIDEO, &[Signal::TERM; 9]), Err(PrepareError::Io(_))));
    assert!(matches!(watched.prepare_signalling(&LONG_VIDEO, &[Signal::KILL; 9]), Err(PrepareError::Killed)));
}

#[test]
fn a_hang_rejects_when_it_recurs() {
    let short = Duration::from_millis(100);
    for limits in [
        DecoderLimits { silence: short, ..Default::default() },
        DecoderLimits { total_time: short, ..Default::default() },
    ] {
        let watched = Watched::new(&format!("{READY}; exec sleep 600"), limits);
        assert_eq!(rejection_code(watched.prepare(&card_png())), "decoder_timed_out");
        assert_eq!(
            watched.children().into_iter().map(|child| test_kill_process(child).is_ok()).collect::<Vec<_>>(),
            [false; 2]
        );
    }
}

#[test]
fn a_child_that_talks_nonsense_is_replaced() {
    let watched = Watched::new(
        &format!("[ $n -eq 1 ] && {READY} && echo nonsense >&0 && exec sleep 600"),
        Default::default(),
    );
    watched.prepare(&card_png()).unwrap().assert_is_card("the second child");
    assert_eq!(watched.children().len(), 2);
}

#[test]
fn time_in_emit_does_not_count() {
    let limit = Duration::from_secs(4);
    let watched = Watched::new("", DecoderLimits { silence: limit, total_time: limit, ..Default::default() });
    let result = watched.pool.prepare(&file_of(&card_png()), &Default::default(), None, &mut |output| {
        if matches!(output, Output::Frame { .. }) {
            std::thread::sleep(limit + Duration::from_millis(100));
        }
        ControlFlow::Continue(())
    });
    assert_eq!((result.unwrap().size, watched.children().len()), (CARD_SIZE, 1));
}

#[test]
fn a_caller_can_stop_even_a_silent_child() {
    for script in ["", &format!("{READY}; exec sleep 600")] {
        let watched = Watched::new(script, DecoderLimits::default());
        let result = watched
            .pool
            .prepare(&file_of(&LONG_VIDEO), &Default::default(), None, &mut |_| ControlFlow::Break(()));
        assert!(matches!(result, Err(PrepareError::Stopped)));
    }
}

#[test]
fn a_decoder_that_cannot_start_is_an_outage() {
    let missing = DecoderPool::new("/no/such/program".into(), Vec::new(), DecoderLimits::default());
    let result = collect(|emit| missing.prepare(&file_of(&card_png()), &Default::default(), None, emit));
    assert!(matches!(result, Err(PrepareError::Io(_))));
    for script in ["exit 127", "kill -ABRT $$"] {
        assert!(matches!(
            Watched::new(script, Default::default()).prepare(&card_png()),
            Err(PrepareError::Io(_))
        ));
    }
}

#[test]
fn a_child_ends_with_its_parent_even_when_stuck() {
    use std::io::{IoSlice, Read, Write};
    use std::os::fd::{AsFd, OwnedFd};

    use rustix::net::{SendAncillaryBuffer, SendAncillaryMessage, SendFlags, sendmsg};

    // This test is the parent. It asks for a long video and then reads nothing, so the child blocks.
    let (mut socket, childs_end) = std::os::unix::net::UnixStream::pair().unwrap();
    let mut child = std::process::Command::new(DECODER).stdin(OwnedFd::from(childs_end)).spawn().unwrap();
    let file = file_of(&LONG_VIDEO);
    let (descriptors, mut space) = ([file.as_fd()], [std::mem::MaybeUninit::uninit(); 64]);
    let mut control = SendAncillaryBuffer::new(&mut space);
    control.push(SendAncillaryMessage::ScmRights(&descriptors));
    let settings = mekiki_domain::media_info::PrepareSettings::default();
    let request =
        serde_json::json!({"job": {"Prepare": [settings, null]}, "files": 1, "memory_bytes": 4_u64 << 30});
    let request = request.to_string();
    socket.write_all(&[&(request.len() as u64).to_le_bytes()[..], request.as_bytes()].concat()).unwrap();
    sendmsg(&socket, &[IoSlice::new(&[0])], &mut control, SendFlags::empty()).unwrap();
    socket.read_exact(&mut [0; 100]).unwrap();

    // Closing only this direction leaves the decoding thread blocked, as a hang would.
    socket.shutdown(std::net::Shutdown::Write).unwrap();
    assert!(child.wait().unwrap().success());
}

#[cfg(target_os = "linux")]
mod on_linux {
    use super::*;

    #[test]
    fn a_file_that_needs_too_much_memory_is_rejected() {
        let watched = Watched::new(
            "exec 2> /dev/null",
            DecoderLimits { memory_bytes: 200 << 20, ..Default::default() },
        );
        let mut large = Vec::new();
        png::Encoder::new(&mut large, 17_000, 17_000)
            .write_header()
            .unwrap()
            .write_chunk(png::chunk::IDAT, &[0])
            .unwrap();
        assert_eq!(rejection_code(watched.prepare(&large)), "too_large");
        watched.prepare(&card_png()).unwrap().assert_is_card("within the limit");

        let process = format!("/proc/{}", watched.children().last().unwrap().as_raw_nonzero());
        let limits = fs::read_to_string(format!("{process}/limits")).unwrap();
        assert!(
            limits.lines().any(|line| line.split_whitespace().eq("Max core file size 0 0 bytes".split(' ')))
        );
        assert_eq!(fs::read_to_string(format!("{process}/comm")).unwrap(), "mekiki-decoder\n");
        assert_eq!(fs::read_to_string(format!("{process}/oom_score_adj")).unwrap(), "1000\n");
    }

    #[test]
    fn a_child_can_reach_no_file_socket_program_or_process() {
        assert_eq!(mekiki_media::check_confinement(), Ok(()));
        let script = r#"echo key > secret; exec "$1" "$PWD/secret" 2> report 9< secret"#;
        let watched = Watched::new(script, DecoderLimits::default());
        watched.prepare(&card_png()).unwrap().assert_is_card("while confined");
        let report = (0..2400).find_map(|_| {
            std::thread::sleep(Duration::from_millis(50));
            let report = fs::read_to_string(watched.folder.path().join("report")).unwrap();
            (report.contains("inherited") && report.ends_with('\n')).then_some(report)
        });
        let refused = "read create list delete environment tcp udp unix spawn exec signal signal_thread \
                       signal_on_input trace memory limits";
        let expected: String = refused.split(' ').map(|name| format!("{name} {}\n", libc::ENOSYS)).collect();
        assert_eq!(report.expect("it was never confined"), format!("{expected}inherited {}\n", libc::EBADF));
    }

    #[test]
    fn a_paused_child_is_an_outage() {
        let limits = DecoderLimits { silence: Duration::from_millis(300), ..Default::default() };
        let watched = Watched::new(&format!("{READY}; kill -STOP $$"), limits);
        assert!(matches!(watched.prepare(&card_png()), Err(PrepareError::Io(_))));
    }
}

#[test]
fn a_videos_sound_becomes_a_mono_wav_with_the_same_seconds() {
    let pool = Watched::plain();
    let video = |sound: &str| file_of(&ffmpeg(b"", &format!("-f lavfi -i color=s=64x64:d=3 {sound} a.mov")));
    assert!(pool.pool.sound(&video(""), 3.0).unwrap().is_none());
    let late_tone = video("-itsoffset 1 -f lavfi -i sine=d=1:r=44100 -ac 2 -c:a pcm_s16le");
    let mut wav = Vec::new();
    std::io::Read::read_to_end(&mut pool.pool.sound(&late_tone, 3.0).unwrap().unwrap(), &mut wav).unwrap();
    let samples = ffmpeg(&wav, "-i in -c:a copy -f s16le out");
    assert_eq!(samples.len(), 3 * 16_000 * 2);
    let is_loud = |part: &[u8]| {
        part.chunks(2).filter(|it| i16::from_le_bytes([it[0], it[1]]).abs() > 1000).count() > 1000
    };
    assert_eq!(Vec::from_iter(samples.chunks(16_000).map(is_loud)), [false, false, true, true, false, false]);
}
