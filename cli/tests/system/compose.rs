//! The Compose file, as far as it can be checked without a container engine.

use std::collections::BTreeSet;
use std::process::{Command, Output};

use clap::CommandFactory;
use serde_json::Value;

const SECRETS: [&str; 5] = [
    "MEKIKI_ADMIN_KEY",
    "MEKIKI_DATABASE_PASSWORD",
    "TEMPORAL_DATABASE_PASSWORD",
    "POSTGRES_PASSWORD",
    "S3_SECRET_KEY",
];

fn config<'a>(secrets: impl Iterator<Item = &'a str>) -> Output {
    let mut command = Command::new("docker-compose");
    command.current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/..")).args([
        "--env-file",
        "/dev/null",
        "config",
        "--format",
        "json",
    ]);
    command
        .env_clear()
        .env("PATH", std::env::var_os("PATH").unwrap())
        .envs(secrets.map(|name| (name, "secret")));
    command.output().expect("docker-compose is on PATH")
}

#[test]
fn no_secret_has_a_default() {
    for missing in SECRETS {
        let output = config(SECRETS.into_iter().filter(|&name| name != missing));
        assert!(
            !output.status.success() && String::from_utf8_lossy(&output.stderr).contains(missing),
            "{missing}"
        );
    }
}

#[test]
fn ports_are_on_loopback_images_are_pinned_and_settings_exist() {
    let output = config(SECRETS.into_iter());
    let compose: Value = serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"));
    let cli = mekiki::Cli::command();
    let mut roles = Vec::new();
    for (name, service) in compose["services"].as_object().unwrap() {
        for port in service["ports"].as_array().into_iter().flatten() {
            assert_eq!(port["host_ip"], "127.0.0.1", "{name}");
        }
        if service["restart"].as_str().is_some_and(|policy| policy.contains("unless-stopped")) {
            assert!(service["healthcheck"]["test"].is_array(), "{name} has no health check");
        }
        let image = service["image"].as_str().unwrap_or("mekiki");
        if !image.starts_with("mekiki") {
            assert!(
                image.rsplit_once(':').is_some_and(|(_, tag)| tag.contains('.')),
                "{image} is not pinned"
            );
            continue;
        }
        let role = cli.find_subcommand(service["command"][0].as_str().unwrap()).expect("the command exists");
        roles.push(role.get_name());
        let commands = cli.get_subcommands().chain([&cli]);
        let known: BTreeSet<_> = commands
            .flat_map(|command| command.get_arguments())
            .filter_map(|argument| argument.get_env()?.to_str())
            .collect();
        for variable in
            service["environment"].as_object().unwrap().keys().filter(|name| name.starts_with("MEKIKI_"))
        {
            assert!(
                known.contains(variable.as_str()) || variable == "MEKIKI_LOG",
                "{name} sets {variable}, which mekiki does not read"
            );
        }
    }
    roles.sort_unstable();
    assert_eq!(roles, ["api", "migrate", "worker", "worker"]);
}
