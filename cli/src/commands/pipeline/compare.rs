//! `mekiki pipeline compare`.

use std::io::{self, Write};
use std::time::Duration;

use mekiki_domain::comparison::keepsakes::{KeepsakeChange, Named};
use mekiki_domain::comparison::{Agreement, BestShotChange, Check, Comparison};

use crate::client::Client;
use crate::terminal::{print_json_line, printable};

pub async fn run(
    client: &Client,
    pipeline: &str,
    against: Option<&str>,
    wait: bool,
    json: bool,
) -> anyhow::Result<()> {
    let query = Vec::from_iter(against.map(|against| ("against", against)));
    let report = loop {
        let report: Comparison = client.get(&format!("/v1/pipelines/{pipeline}/comparison"), &query).await?;
        if !wait || report.pending == 0 {
            break report;
        }
        tokio::time::sleep(Duration::from_secs(2)).await;
    };
    if json { print_json_line(&report) } else { Ok(print(&mut io::stdout(), &report)?) }
}

fn print(out: &mut impl Write, report: &Comparison) -> io::Result<()> {
    let Comparison { candidate, baseline, media, pending, .. } = report;
    writeln!(out, "{candidate} against {baseline}, on {media} media ({pending} more pending)")?;
    writeln!(out, "\nVerdict: {}", format!("{:?}", report.verdict).to_lowercase())?;
    report.reasons.iter().try_for_each(|reason| writeln!(out, "  - {}", printable(reason)))?;
    print_checks(out, baseline, candidate, &report.checks)?;
    writeln!(out)?;
    for (what, agreement) in [("Faces", Some(report.faces)), ("Poses", report.poses)] {
        match agreement {
            Some(Agreement { kept, gained, lost, mean_overlap }) => {
                writeln!(
                    out,
                    "{what:<12}{kept} kept, {gained} gained, {lost} lost; boxes overlap by {mean_overlap:.2}"
                )?;
            }
            None => writeln!(out, "{what:<12}not found by both pipelines")?,
        }
    }
    writeln!(out, "Best shots  {} changed in {} bursts", report.best_shots_changed, report.bursts)?;
    let shown = |medium: &Named| format!("{} ({})", printable(&medium.file), medium.medium_id);
    for BestShotChange { baseline, candidate, .. } in &report.best_shots {
        writeln!(out, "  {} → {}", shown(baseline), shown(candidate))?;
    }
    writeln!(out, "Keepsakes   {} would change", report.keepsakes.len())?;
    for KeepsakeChange { album_id, kind, period, leaving, coming, retimed } in &report.keepsakes {
        writeln!(out, "  The {kind} of {period} in album {album_id}")?;
        for (how, media) in [("loses", leaving), ("gains", coming), ("shows another second of", retimed)] {
            media.iter().try_for_each(|medium| writeln!(out, "    {how} {}", shown(medium)))?;
        }
    }
    let errors = Vec::from_iter(report.errors.iter().map(|(code, count)| format!("{count} {code}")));
    writeln!(out, "Errors      {}", if errors.is_empty() { "none".to_owned() } else { errors.join(", ") })?;
    let ms = |time: Option<f64>| time.map_or("none".to_owned(), |ms| format!("{ms:.0} ms"));
    for (step, times) in &report.steps {
        let difference = times.difference.map(|share| format!(", results differ by {:.1}%", share * 100.0));
        let (before, after) = (ms(times.baseline_ms), ms(times.candidate_ms));
        writeln!(out, "  {step:<9} {before} → {after}{}", difference.unwrap_or_default())?;
    }
    for (index, medium) in report.most_different.iter().enumerate() {
        let heading = if index == 0 { "Differ most" } else { "" };
        let at = medium.at.map(|second| format!(" at {second:.1} s")).unwrap_or_default();
        writeln!(
            out,
            "{heading:<12}{:>5.2}  /v1/albums/{}/media/{}  {}{at}",
            medium.difference,
            medium.album_id,
            medium.medium_id,
            printable(&medium.file)
        )?;
    }
    Ok(())
}

pub fn print_checks(
    out: &mut impl Write,
    baseline: &str,
    candidate: &str,
    checks: &[Check],
) -> io::Result<()> {
    if !checks.is_empty() {
        writeln!(out, "\n{:<32}{baseline:>12}{candidate:>12}  99% interval  Needs  Media", "")?;
    }
    for check in checks {
        let Check { baseline, candidate, interval: [low, high], least, cases, .. } = check;
        let name = printable(&format!("{}: {}", check.topic, check.name));
        let verdict =
            if check.is_win() { "better".to_owned() } else { format!("{:?}", check.verdict).to_lowercase() };
        writeln!(
            out,
            "{name:<32}{baseline:>12.3}{candidate:>12.3}  {low:.2} to {high:.2}  {least:>5.2}  {cases:>5}  {verdict}"
        )?;
    }
    Ok(())
}
