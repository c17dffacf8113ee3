//! Renders a quarter's movie: 45 photos of 12 MP and 15 videos of 1080p, with music.
//!
//! It runs itself twice more: to measure in a process that has not made the media, and as the decoder.

use std::error::Error;
use std::fs::File;
use std::ops::ControlFlow;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use mekiki_domain::geometry::{Rect, Size};
use mekiki_media::DecoderLimits;
use mekiki_media::render::{ITEMS_AT_ONCE, Renderer, Shot, Title};

const ITEMS: usize = 60;
const FRAME: Size = Size { width: 1920, height: 1080 };
const PHOTOS: [(&str, [u32; 2]); 5] = [
    ("cat", [4032, 3024]),
    ("astronaut", [4032, 3024]),
    ("coffee", [4032, 3024]),
    ("grace-hopper", [3024, 4032]),
    ("rocket", [4032, 3024]),
];
const H264: &str =
    "-color_range tv -colorspace bt709 -pix_fmt yuv420p -c:v libx264 -preset superfast -g 30 -b:v 16M";
/// As an iPhone records by default.
const HLG: &str = "-color_range tv -colorspace bt2020nc -pix_fmt yuv420p10le -c:v libx265 -preset ultrafast \
    -g 30 -b:v 9M -x265-params log-level=none:colorprim=bt2020:transfer=arib-std-b67";
const VIDEOS: [(&str, [u32; 2], &str); 3] =
    [("cat", [1920, 1080], H264), ("coffee", [1920, 1080], HLG), ("astronaut", [1080, 1920], H264)];

type Outcome = Result<(), Box<dyn Error>>;

fn main() -> Outcome {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    match &arguments[..] {
        [role] if role == "decoder" => Ok(mekiki_media::serve_decoder()?),
        [role, folder] if role == "measure" => measure(Path::new(folder)),
        _ => {
            let folder = tempfile::tempdir()?;
            make_media(folder.path())?;
            run(Command::new(std::env::current_exe()?).arg("measure").arg(folder.path()))
        }
    }
}

/// Enlarged samples are smoother than any camera's pictures, so they get grain, and the videos a shaky pan.
fn make_media(folder: &Path) -> Outcome {
    let ffmpeg = |sample: &str, options: String| {
        let sample = format!("{}/../../samples/{sample}.jpg", env!("CARGO_MANIFEST_DIR"));
        let input = ["-v", "error", "-nostdin", "-framerate", "30", "-i", &sample];
        run(Command::new("ffmpeg").args(input).args(options.split_whitespace()).current_dir(folder))
    };
    for (name, [width, height]) in PHOTOS {
        ffmpeg(name, format!("-vf scale={width}:{height},format=yuvj420p,noise=c0s=12 -q:v 3 {name}.jpg"))?;
    }
    for (name, [width, height], codec) in VIDEOS {
        let pan = format!("scale={width}+300:{height}+40,loop=-1:1,crop={width}:{height}:4*n:20+18*sin(n/3)");
        ffmpeg(
            name,
            format!(
                "-f lavfi -i anoisesrc=c=pink -vf {pan},noise=c0s=6:c0f=t,setsar=1 -t 2 {codec} {name}.mov"
            ),
        )?;
    }
    ffmpeg("cat", "-f lavfi -i anoisesrc=c=pink:r=44100:d=30 -map 1 -ac 2 music.mp3".into())
}

fn measure(folder: &Path) -> Outcome {
    let start = Instant::now();
    let renderer = Renderer::new(std::env::current_exe()?, vec!["decoder".into()], DecoderLimits::default());
    let go_on = || ControlFlow::Continue(());
    let (mut photos, mut videos) = (PHOTOS.into_iter().cycle(), VIDEOS.into_iter().cycle());
    let mut items = Vec::new();
    for index in 0..ITEMS {
        let (file, [width, height]) = match index % 4 {
            3 => videos.next().map(|(name, size, _)| (format!("{name}.mov"), size)),
            _ => photos.next().map(|(name, size)| (format!("{name}.jpg"), size)),
        }
        .ok_or("no media")?;
        let shot = Shot {
            place: None,
            orientation: None,
            size: Size { width, height },
            faces: vec![Rect([width as f32 * 0.35, height as f32 * 0.25, 300.0, 360.0])],
            second: Some(0.5),
            date: format!("2026年4月{}日", index / 2 + 1),
            people: Vec::new(),
        };
        items.push((File::open(folder.join(file))?, shot));
    }
    let render = |share: &[(File, Shot)]| -> Result<Vec<_>, _> {
        share.iter().map(|(file, shot)| renderer.clip(file, shot, FRAME, &mut { go_on })).collect()
    };
    let clips = std::thread::scope(|scope| {
        let shares = items.chunks(ITEMS.div_ceil(ITEMS_AT_ONCE));
        let threads = Vec::from_iter(shares.map(|share| scope.spawn(|| render(share))));
        threads.into_iter().map(|thread| thread.join().expect("no panic")).collect::<Result<Vec<_>, _>>()
    })?;
    let title =
        Title {
            heading: "はなの春".into(), period: "April – June 2026".into(), closing: "つづく".into()
        };
    let music = File::open(folder.join("music.mp3"))?;
    let movie =
        renderer
            .movie(&title, &Vec::from_iter(clips.iter().flatten()), Some(&music), FRAME, &mut { go_on })?;
    let seconds = start.elapsed().as_secs_f64();

    // A child counts once it has ended.
    drop(renderer);
    let ([own_seconds, own_bytes], [child_seconds, child_bytes]) =
        (usage(libc::RUSAGE_SELF), usage(libc::RUSAGE_CHILDREN));
    println!(
        "{ITEMS} items: {seconds:.1} s, {:.1} s of CPU, {:.0} MB at most in all processes, a movie of {:.0} MB",
        own_seconds + child_seconds,
        (own_bytes + ITEMS_AT_ONCE as f64 * child_bytes) / 1e6,
        movie.metadata()?.len() as f64 / 1e6,
    );
    Ok(())
}

/// Seconds of CPU, and the peak of resident bytes.
fn usage(whose: i32) -> [f64; 2] {
    // SAFETY: zeros are a valid `rusage`, which the call fills in.
    let usage = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::getrusage(whose, &mut usage);
        usage
    };
    let seconds = [usage.ru_utime, usage.ru_stime].map(|time| time.tv_sec as f64 + time.tv_usec as f64 / 1e6);
    [seconds[0] + seconds[1], usage.ru_maxrss as f64 * if cfg!(target_os = "macos") { 1.0 } else { 1024.0 }]
}

fn run(command: &mut Command) -> Outcome {
    if command.status()?.success() { Ok(()) } else { Err(format!("{command:?} failed").into()) }
}
