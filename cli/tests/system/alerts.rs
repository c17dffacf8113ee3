//! The alert rules, the Grafana dashboard and the runbook.

use std::collections::BTreeSet;
use std::process::Command;

use serde_json::{Value, json};

use crate::calls;
use crate::checkout::{self, items, output_of};

/// Every series that an alert or a panel reads. A histogram's keep their `_bucket`, `_sum` or `_count`.
pub fn metrics_named() -> BTreeSet<String> {
    let queries = of_each_alert("expr").into_iter().chain(dashboard_queries()).collect::<Vec<_>>().join(" ");
    calls::names_in(&queries, "mekiki_").map(str::to_owned).collect()
}

fn of_each_alert(field: &str) -> Vec<String> {
    let rules = checkout::read_yaml("deploy/monitoring/alerts.yml");
    let alerts = items(&rules["groups"]).flat_map(|group| items(&group["rules"]));
    alerts.map(|alert| alert[field].as_str().unwrap().to_owned()).collect()
}

fn dashboard_queries() -> Vec<String> {
    let dashboard: Value =
        serde_json::from_str(&checkout::read("deploy/monitoring/grafana/dashboard.json")).unwrap();
    // A collapsed row holds its panels.
    let panels = items(&dashboard["panels"]).flat_map(|panel| items(&panel["panels"]).chain([panel]));
    let targets = panels.flat_map(|panel| items(&panel["targets"]));
    targets.map(|target| target["expr"].as_str().unwrap().to_owned()).collect()
}

fn promtool(arguments: &[&str]) -> String {
    output_of(Command::new("promtool").current_dir(checkout::path("deploy/monitoring")).args(arguments))
}

#[test]
fn prometheus_loads_its_configuration_and_every_rule() {
    let loaded = format!(" {} rules found", of_each_alert("alert").len());
    assert!(promtool(&["check", "rules", "alerts.yml"]).contains(&loaded));
    assert!(promtool(&["check", "config", "prometheus.yml"]).contains(&loaded));
}

#[test]
fn each_alert_fires_and_stays_quiet() {
    let file = checkout::read_yaml("deploy/monitoring/alerts.test.yml");
    let cases: Vec<_> = items(&file["tests"]).flat_map(|test| items(&test["alert_rule_test"])).collect();
    for alert in of_each_alert("alert") {
        let its_cases = cases.iter().filter(|case| case["alertname"] == alert);
        let fires: BTreeSet<_> = its_cases.map(|case| items(&case["exp_alerts"]).count() > 0).collect();
        assert_eq!(fires, [false, true].into(), "{alert} needs a case of each kind");
    }
    promtool(&["test", "rules", "alerts.test.yml"]);
}

#[test]
fn the_dashboards_queries_parse() {
    let rule = |(number, query): (usize, &String)| json!({"record": format!("query_{number}"), "expr": query.replace("$__rate_interval", "1m")});
    let rules: Vec<_> = dashboard_queries().iter().enumerate().map(rule).collect();
    assert!(!rules.is_empty());
    let file = tempfile::NamedTempFile::new().unwrap();
    serde_yaml_ng::to_writer(&file, &json!({"groups": [{"name": "dashboard", "rules": rules}]})).unwrap();
    let checked = promtool(&["check", "rules", file.path().to_str().unwrap()]);
    assert!(checked.contains(&format!(" {} rules found", rules.len())), "{checked}");
}

#[test]
fn the_dashboard_shows_what_each_alert_is_about() {
    let (alerts, panels) = (of_each_alert("expr").join(" "), dashboard_queries().join(" "));
    let family = |name: &str| name.trim_end_matches("_bucket").trim_end_matches("_count").to_owned();
    let shown: BTreeSet<_> = calls::names_in(&panels, "mekiki_").map(family).collect();
    for name in calls::names_in(&alerts, "mekiki_") {
        assert!(shown.contains(&family(name)), "no panel shows {name}");
    }
}

#[test]
fn the_runbook_has_an_entry_for_each_alert_and_no_other() {
    let runbook = checkout::read("docs/runbook.md");
    let entries: Vec<_> = runbook.lines().filter_map(|line| line.strip_prefix("## ")).collect();
    assert_eq!(entries, of_each_alert("alert"));
}

#[test]
fn the_commands_and_settings_that_operators_are_told_of_exist() {
    for page in ["docs/runbook.md", "docs/deployment.md"].map(checkout::read) {
        let quoted = page.split('`').skip(1).step_by(2);
        let commands: Vec<_> = quoted.filter_map(|code| code.strip_prefix("mekiki ")).collect();
        assert!(!commands.is_empty());
        for command in commands {
            // Something that parses as an id and as a name.
            let command = command.replace("ID", "00000000-0000-0000-0000-000000000000");
            calls::assert_arguments_exist(&command.split_whitespace().collect::<Vec<_>>());
        }
        // Only Compose reads this one.
        for setting in calls::names_in(&page, "MEKIKI_").filter(|&name| name != "MEKIKI_DATABASE_PASSWORD") {
            assert!(calls::any_command_reads(setting), "{setting}");
        }
    }
}
