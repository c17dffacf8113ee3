use jiff::civil::{Date, date};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

const TODAY: Date = date(2024, 4, 20);
const YESTERDAY: Date = date(2024, 4, 19);

fn tally(measure: Measure, label: &str, values: impl IntoIterator<Item = f64>) -> Tally {
    let mut tally = Tally::new(measure, "p", label);
    values.into_iter().for_each(|value| tally.record(value));
    tally
}

fn qualities(day: Date, values: &[f64], times: usize) -> (Date, Tally) {
    (day, tally(Measure::Quality, "", values.repeat(times)))
}

fn alerts(daily: &[(Date, Tally)]) -> Vec<String> {
    Drift::current(daily, TODAY)
        .into_iter()
        .flat_map(|drift| drift.shifts)
        .filter_map(|shift| shift.alert)
        .collect()
}

#[test]
fn percentiles_lie_within_their_buckets() {
    let Percentiles { count, p50, p95, p99 } =
        tally(Measure::Latency, "", (1..=100).map(f64::from)).percentiles();
    assert_eq!((count, p50, p95, p99), (100, Some(50.0), Some(95.0), Some(99.0)));
    assert_eq!(tally(Measure::Latency, "", []).percentiles(), Percentiles::default());
    assert_eq!(tally(Measure::Latency, "", [1e9]).percentiles().p50, Some(1e5));
}

#[test]
fn an_alert_names_what_moved() {
    let scenes = |day, beach, none| {
        [("beach", beach), ("none", none)].map(|(scene, sum)| (day, tally(Measure::Scenes, scene, [sum])))
    };
    let mut daily = vec![qualities(YESTERDAY, &[0.5, 0.7], 50), qualities(TODAY, &[0.15, 0.25], 50)];
    daily.extend([scenes(YESTERDAY, 10.0, 90.0), scenes(TODAY, 75.0, 25.0)].concat());
    let alerts = alerts(&daily);
    assert_eq!(alerts[0], "quality moved: its mean went from 0.60 to 0.20");
    let either = ["beach went from 10% to 75% of photos", "none went from 90% to 25% of photos"];
    assert!(either.contains(&alerts[1].strip_prefix("scenes moved: ").unwrap()), "{alerts:?}");
}

#[test]
fn few_photos_a_small_shift_and_old_days_raise_nothing() {
    let before = qualities(YESTERDAY, &[0.5, 0.7], 50_000);
    assert_eq!(alerts(&[before.clone(), qualities(TODAY, &[0.1], 29)]), [""; 0]);
    assert_eq!(alerts(&[before, qualities(TODAY, &[0.5, 0.5, 0.5, 0.7, 0.7], 50_000)]), [""; 0]);
    assert_eq!(alerts(&[qualities(date(2024, 4, 5), &[0.9], 99), qualities(TODAY, &[0.1], 99)]), [""; 0]);
}

#[test]
fn yesterdays_alert_stands_until_today_has_enough_photos() {
    let mut daily = vec![qualities(date(2024, 4, 18), &[0.9], 999), qualities(YESTERDAY, &[0.1], 40)];
    daily.push(qualities(TODAY, &[0.9], 5));
    assert_eq!(alerts(&daily).len(), 1);
    daily.push(qualities(TODAY, &[0.9], 25));
    assert_eq!(alerts(&daily).len(), 0);
}

#[test]
fn cost_is_use_times_price() {
    let prices = Prices {
        cpu_worker_hour: 1.0,
        gpu_worker_hour: 10.0,
        objects_gb_month: 0.5,
        postgres_gb_month: 2.0,
        million_actions: 50.0,
    };
    let mut daily = [
        (Measure::Media, "analyzed", 1000.0),
        (Measure::Media, "failed", 7.0),
        (Measure::WorkerTime, "prepare", 3.6e9),
        (Measure::WorkerTime, "faces", 1.8e9),
        (Measure::StoredBytes, "prepare", 2e9),
        (Measure::Actions, "faces", 2e4),
    ]
    .map(|(measure, label, sum)| (date(2024, 4, 5), tally(measure, label, [sum])))
    .to_vec();
    daily.push((date(2024, 4, 5), tally(Measure::Latency, "upload", [1.0; 1000])));
    daily.extend(
        ["prepare", "faces"].map(|step| (date(2024, 4, 5), tally(Measure::StepTime, step, [1.0; 1000]))),
    );
    let ever = [tally(Measure::StoredBytes, "prepare", [8e9]), tally(Measure::Latency, "", [1.0; 4000])];
    let cost = Cost::of(&daily, &ever, 1_000_000_000, prices, "2024-04-20T00:00Z".parse().unwrap());
    let lines = Vec::from_iter(
        cost.lines.iter().map(|line| (line.step.as_str(), line.per_million.round(), line.per_month)),
    );
    // Half a month has passed, so work counts twice towards a month, and storage once.
    assert_eq!(lines, [("postgres", 500.0, 2.0), ("faces", 6000.0, 12.0), ("prepare", 2000.0, 6.0)]);
    assert_eq!((cost.per_million.map(f64::round), cost.per_month), (Some(8500.0), 20.0));
    daily.push((date(2024, 4, 6), tally(Measure::Media, "analyzed", [5000.0])));
    let after_a_backfill =
        Cost::of(&daily, &ever, 1_000_000_000, prices, "2024-04-20T00:00Z".parse().unwrap());
    assert_eq!(after_a_backfill.per_million, cost.per_million, "more runs are not more media");
    assert_eq!(after_a_backfill.lines[1].per_million.round(), 6000.0, "a result that is reused is no run");
    let parts: f64 = after_a_backfill.lines.iter().map(|line| line.part_of_million).sum();
    assert_eq!(parts.round(), 8500.0, "the lines add up to the whole, however many runs there were");
    assert_eq!(Cost::of(&[], &[], 0, prices, jiff::Timestamp::UNIX_EPOCH).per_million, None);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::with_cases(500) })]

    #[test]
    fn two_samples_of_one_kind_raise_nothing(
        skew in 0.2..5f64, before in vec(0.0..1f64, 30..300), now in vec(0.0..1f64, 30..300)
    ) {
        let day = |day, draws: &[f64]| (day, tally(Measure::Quality, "", draws.iter().map(|draw| draw.powf(skew))));
        prop_assert_eq!(alerts(&[day(YESTERDAY, &before), day(TODAY, &now)]), [""; 0]);
    }
}
