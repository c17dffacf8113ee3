//! Holds a call of mekiki, as a deployment file or a page of the manual writes it, against the binary.

use clap::error::ErrorKind;
use clap::{Arg, Command, CommandFactory};

/// Read by the logger, not by the parser.
const LOG_FILTER: &str = "MEKIKI_LOG";

/// Panics unless the command, its flags and their values exist.
pub fn assert_arguments_exist(arguments: &[&str]) {
    if let Err(error) = mekiki::Cli::command().try_get_matches_from(["mekiki"].iter().chain(arguments)) {
        // Settings give the rest.
        assert_eq!(error.kind(), ErrorKind::MissingRequiredArgument, "{arguments:?}: {error}");
    }
}

/// Panics unless that very command reads each of mekiki's settings among these, and gets all that it needs.
pub fn assert_starts_with(arguments: &[&str], settings: &[&str]) {
    assert_arguments_exist(arguments);
    let mut cli = mekiki::Cli::command();
    // Hands the global flags down.
    cli.build();
    let command = cli.find_subcommand(arguments[0]).unwrap();
    for &setting in settings.iter().filter(|name| name.starts_with("MEKIKI_")) {
        assert!(reads(command, setting), "{arguments:?} does not read {setting}");
    }
    for required in command.get_arguments().filter(|argument| argument.is_required_set()) {
        let flag = format!("--{}=", required.get_long().unwrap());
        let given = arguments.iter().any(|argument| argument.starts_with(&flag))
            || variable(required).is_some_and(|name| settings.contains(&name));
        assert!(given, "{arguments:?} lacks {required}");
    }
}

pub fn any_command_reads(setting: &str) -> bool {
    let cli = mekiki::Cli::command();
    cli.get_subcommands().chain([&cli]).any(|command| reads(command, setting))
}

/// The names in a text that start with the prefix, such as those of settings or metrics.
pub fn names_in<'a>(text: &'a str, prefix: &str) -> impl Iterator<Item = &'a str> {
    text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').filter(move |word| word.starts_with(prefix))
}

fn reads(command: &Command, setting: &str) -> bool {
    setting == LOG_FILTER || command.get_arguments().any(|argument| variable(argument) == Some(setting))
}

fn variable(argument: &Arg) -> Option<&str> {
    argument.get_env()?.to_str()
}
