//! Whose fault a failure is, and how the processes behave.

use std::ops::ControlFlow;
use std::os::unix::fs::MetadataExt;

use mekiki_media::render::{Renderer, check_fonts};
use mekiki_media::{DecoderLimits, PrepareError, environment_prefix};
use rustix::process::{Pid, getpriority_process, test_kill_process};

use crate::rendering::*;
use crate::support::*;

/// `script` runs in each child before the decoder does. Also returns a way to the last child.
fn watched(script: &str) -> (Renderer, impl Fn() -> Option<Pid>) {
    let folder = tempfile::tempdir().unwrap();
    let script = format!("cd \"$0\"; echo $$ > pid; {script}\nexec \"$1\"");
    let args = vec!["-c".into(), script.into(), folder.path().into(), DECODER.into()];
    let child =
        move || Pid::from_raw(std::fs::read_to_string(folder.path().join("pid")).ok()?.trim().parse().ok()?);
    (Renderer::new("/bin/sh".into(), args, DecoderLimits::default()), child)
}

#[test]
fn an_unreadable_source_is_rejected() {
    let video = clip(card(), "a.mp4");
    for source in [&b""[..], b"<html>", &jpeg(&card())[..200], &video[..video.len() / 2]] {
        let (source, shot) = (file_of(source), shot(CARD_SIZE));
        assert!(matches!(
            RENDERER.clip(&source, &shot, LANDSCAPE, &mut go_on),
            Err(PrepareError::Rejected(_))
        ));
        assert!(matches!(
            RENDERER.page(&source, std::slice::from_ref(&shot), 0, 1, &mut go_on),
            Err(PrepareError::Rejected(_))
        ));
    }
}

#[test]
fn a_full_disk_is_an_outage() {
    // Writing past this limit fails as it would on a full disk.
    let (renderer, _child) = watched("trap '' XFSZ; ulimit -f 1");
    let (photo, shot, title) = (file_of(&card_png()), shot(CARD_SIZE), title("Hana", ""));
    let music = file_of(&ffmpeg(b"", "-f lavfi -i sine=d=1 a.wav"));
    let page = RENDERER.page(&photo, std::slice::from_ref(&shot), 0, 0, &mut go_on).unwrap();
    for result in [
        renderer.clip(&photo, &shot, LANDSCAPE, &mut go_on).map(drop),
        renderer.movie(&title, &[], Some(&music), LANDSCAPE, &mut go_on).map(drop),
        renderer.movie(&title, &[], None, LANDSCAPE, &mut go_on).map(drop),
        renderer.page(&photo, std::slice::from_ref(&shot), 0, 0, &mut go_on).map(drop),
        renderer.book(&title, &[&page], &mut go_on).map(drop),
    ] {
        assert!(matches!(result, Err(PrepareError::Io(_))), "{result:?}");
    }
}

#[test]
fn a_child_works_at_the_lowest_priority_into_files_without_a_name() {
    let (renderer, child) = watched("");
    let page = renderer.page(&file_of(&card_png()), &[shot(CARD_SIZE)], 0, 0, &mut go_on).unwrap();
    let book = renderer.book(&title("Hana", ""), &[&page], &mut go_on).unwrap();
    assert_eq!(getpriority_process(Some(child().unwrap())), Ok(19));
    assert_eq!(book.metadata().unwrap().nlink(), 0);
    assert!(contents(book).starts_with(b"%PDF"));
}

#[test]
fn stopping_ends_the_child() {
    let (renderer, child) = watched("exec sleep 600");
    let mut until_started = || if child().is_some() { ControlFlow::Break(()) } else { go_on() };
    let result = renderer.clip(&file_of(&card_png()), &shot(CARD_SIZE), LANDSCAPE, &mut until_started);
    assert!(matches!(result, Err(PrepareError::Stopped)), "{result:?}");
    assert!(test_kill_process(child().unwrap()).is_err());
}

#[test]
fn the_environment_has_its_programs_and_fonts() {
    assert!(environment_prefix().unwrap().join("bin/ffmpeg").is_file());
    assert_eq!(check_fonts(), Ok(()));
}
