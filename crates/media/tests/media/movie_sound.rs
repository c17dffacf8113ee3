use mekiki_media::PrepareError;
use mekiki_media::render::{Clip, Shot};

use crate::rendering::*;
use crate::support::*;

const RATE: usize = 48_000;

/// Three seconds that are white from 1.6 to 1.8, with the sound of FFmpeg's `expression`. It is shown from 1.2.
fn video(expression: &str, frame_rate: &str, sample_rate: u32, options: &str) -> Clip {
    let picture =
        format!("color=s=64x36:r={frame_rate}:d=3,geq=lum='16+219*between(T,1.599,1.799)':cb=128:cr=128");
    let sound = format!("aevalsrc='{expression}':s={sample_rate}:d=3");
    let source = ffmpeg(b"", &format!("-f lavfi -i {picture} -f lavfi -i {sound} {options}"));
    clip_of(&source, &Shot { second: Some(1.2), ..shot(size(64, 36)) }, LANDSCAPE)
}

fn photo() -> Clip {
    clip_of(&card_png(), &shot(CARD_SIZE), LANDSCAPE)
}

/// Its left side.
fn sound_of(movie: &[u8]) -> Vec<f32> {
    let bytes = ffmpeg(movie, "-xerror -i in -af pan=mono|c0=c0 -f f32le a.raw");
    bytes.as_chunks().0.iter().map(|&sample| f32::from_le_bytes(sample)).collect()
}

fn between(sound: &[f32], start: f32, end: f32) -> &[f32] {
    &sound[(start * RATE as f32) as usize..(end * RATE as f32) as usize]
}

fn level(sound: &[f32]) -> f32 {
    10.0 * (sound.iter().map(|value| value * value).sum::<f32>() / sound.len() as f32).log10()
}

/// The level of one pitch alone.
fn level_at(hertz: f32, sound: &[f32]) -> f32 {
    let phase = |index: usize| std::f32::consts::TAU * hertz * index as f32 / RATE as f32;
    let part = |wave: fn(f32) -> f32| {
        sound.iter().enumerate().map(|(at, value)| value * wave(phase(at))).sum::<f32>()
    };
    20.0 * (part(f32::sin).hypot(part(f32::cos)) * 2f32.sqrt() / sound.len() as f32).log10()
}

#[test]
fn a_beep_stays_with_its_flash_whatever_came_before() {
    let beep = "0.3*sin(2*PI*1000*t)*between(t,1.6,1.8)";
    let clips = [
        (video(beep, "25", 44_100, "-ac 2 a.mp4"), true),
        (video(beep, "30000/1001", 48_000, "-an a.mp4"), false),
        (video(beep, "60", 48_000, "-ac 6 -c:v libx264 -c:a ac3 a.mts"), true),
        (video(beep, "15", 8000, "-c:v mjpeg -c:a pcm_u8 a.avi"), true),
        // Its sound starts after its picture, and after the second does.
        (video(beep, "50", 96_000, "-af atrim=start=1.4 -c:a flac a.mkv"), true),
    ];
    let (clips, has_sound): (Vec<_>, Vec<_>) = clips.into_iter().unzip();
    let movie = movie_of(&title("", ""), &clips, None, LANDSCAPE);
    let (sound, frames) = (sound_of(&movie), frames_of(&movie, "gte(n,60)", size(2, 2)));
    assert!(sound.len().abs_diff(9 * RATE) < 1024, "{}", sound.len());
    for (index, (sound, frames)) in sound[2 * RATE..7 * RATE].chunks(RATE).zip(frames.chunks(30)).enumerate()
    {
        let flash = frames.iter().position(|frame| frame[(0, 0)].0[1] > 128).unwrap() as f32 / 30.0;
        let beep = sound.iter().position(|value| value.abs() > 0.08).map(|at| at as f32 / RATE as f32);
        assert_eq!(beep.is_some(), has_sound[index], "clip {index}");
        // At 60 frames a second, the flash may begin between two of ours.
        assert!((flash - 0.4).abs() < 0.04, "clip {index}: {flash}");
        assert!(
            beep.is_none_or(|beep| (-0.005..0.02).contains(&(flash - beep))),
            "clip {index}: {beep:?} and {flash}"
        );
    }
}

#[test]
fn clips_are_equally_loud_and_near_silence_is_left_alone() {
    // Each is at its peak at both cuts.
    let clips = [0.9, 0.02, 0.001]
        .map(|peak| video(&format!("{peak}*cos(2*PI*200*t)"), "30", 48_000, "-c:a pcm_s16le a.mov"));
    let sound = sound_of(&movie_of(&title("", ""), &clips, None, LANDSCAPE));
    let [loud, quiet, hum] = [2.0, 3.0, 4.0].map(|start| level(between(&sound, start + 0.1, start + 0.9)));
    assert!((loud + 20.0).abs() < 1.0 && (quiet + 20.0).abs() < 1.0 && hum < -58.0, "{loud} {quiet} {hum}");
    // The tone itself steps by 0.004, and a click by 0.14.
    let step = sound.windows(2).map(|pair| (pair[1] - pair[0]).abs()).fold(0.0, f32::max);
    assert!(step < 0.015, "{step}");
}

#[test]
fn music_is_looped_levelled_lowered_under_a_clip_and_faded_out() {
    // Its cover is larger than all that FFmpeg reads to recognise a file.
    let cover = ffmpeg(b"", "-f lavfi -i color=s=900x900,format=gbrp,noise=alls=99 -frames:v 1 a.png");
    assert!(cover.len() > 1 << 20);
    let tone = "aevalsrc='0.02*sin(2*PI*440*t)*gte(t,0.7)':s=44100:d=2.2";
    let music = ffmpeg(&cover, &format!("-f lavfi -i {tone} -i in -map 0 -map 1 -c:v copy a.mp3"));
    let (speech, still) = (video("0.1*sin(2*PI*1000*t)", "30", 48_000, "a.mp4"), photo());
    let clips = [&still, &speech, &still, &still, &still];
    let movie = RENDERER.movie(&title("", ""), &clips, Some(&file_of(&music)), LANDSCAPE, &mut go_on);
    let sound = sound_of(&contents(movie.unwrap()));

    let music_from = |start: f32| level_at(440.0, between(&sound, start, start + 0.1));
    for start in [0.1, 1.1, 2.3, 4.3, 4.8] {
        assert!((music_from(start) + 23.0).abs() < 1.5, "{} at {start} s", music_from(start));
    }
    assert!((music_from(3.4) + 34.0).abs() < 1.5, "{}", music_from(3.4));
    assert!((level_at(1000.0, between(&sound, 3.2, 3.8)) + 20.0).abs() < 1.0);
    assert!(music_from(8.2) < -30.0 && music_from(8.9) < -60.0);
}

#[test]
fn music_may_be_in_any_usual_format() {
    for options in [
        "a.m4a",
        "-c:a alac a.m4a",
        "a.aac",
        "a.wav",
        "-c:a pcm_f32le -ac 6 a.wav",
        "a.aiff",
        "a.caf",
        "a.flac",
        "-c:a libvorbis a.ogg",
        "a.opus",
        "a.webm",
        "a.wma",
        "-i in a.mp4",
    ] {
        let music = ffmpeg(&clip(card(), "a.mp4"), &format!("-f lavfi -i sine=d=0.5 {options}"));
        RENDERER.check_music(&file_of(&music), &mut go_on).expect(options);
    }
}

#[test]
fn what_is_not_music_is_rejected_as_music() {
    let folder = tempfile::tempdir().unwrap();
    let elsewhere = folder.path().join("a.mp3");
    std::fs::write(&elsewhere, ffmpeg(b"", "-f lavfi -i sine=d=1 a.mp3")).unwrap();
    let elsewhere = elsewhere.display();
    for music in [
        Vec::new(),
        card_png(),
        clip(card(), "a.mp4"),
        ffmpeg(b"", "-f lavfi -i anullsrc=d=1 a.wav"),
        format!("ffconcat version 1.0\nfile '{elsewhere}'\n").into(),
        format!("#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{elsewhere}\n#EXT-X-ENDLIST\n").into(),
    ] {
        let music = file_of(&music);
        let in_movie = RENDERER.movie(&title("", ""), &[], Some(&music), LANDSCAPE, &mut go_on).map(drop);
        for result in [RENDERER.check_music(&music, &mut go_on), in_movie] {
            let Err(PrepareError::Rejected(cause)) = result else { panic!("not rejected: {result:?}") };
            assert!(cause.code == "unreadable_music" && cause.message.starts_with("The music"), "{cause:?}");
        }
    }
}
