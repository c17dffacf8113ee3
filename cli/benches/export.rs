//! Times `mekiki export --all` on 100,000 copies of a photo with two faces and two poses, in 200 albums.

#[path = "shared/cpu.rs"]
#[allow(dead_code, reason = "another benchmark uses the rest")]
mod cpu;
#[path = "../tests/system/harness/mod.rs"]
#[allow(dead_code, unused_imports, reason = "the tests use the rest")]
mod harness;

use std::time::Instant;

use crate::harness::media::{from_a_phone, two_people};
use crate::harness::{Deployment, Part};

const RECORDS: f64 = 100_001.0;

/// Of the children that have ended.
fn cpu_of_commands() -> f64 {
    // SAFETY: the struct is plain numbers, and outlives the call.
    let usage = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_CHILDREN, &mut usage);
        usage
    };
    [usage.ru_utime, usage.ru_stime].iter().map(|time| time.tv_sec as f64 + time.tv_usec as f64 / 1e6).sum()
}

#[tokio::main]
async fn main() {
    let mut deployment = Deployment::as_shipped(&[harness::LITE]).await;
    let (admin, album) = (deployment.admin.clone(), deployment.admin.new_album().await);
    admin.settled(&admin.upload(&album, "IMG_20240503_145207.jpg", &from_a_phone(&two_people())).await).await;
    for worker in [Part::CpuWorker, Part::GpuWorker] {
        deployment.kill(worker).await;
    }
    for script in [include_str!("storage.sql"), "vacuum analyze"] {
        sqlx::raw_sql(script).execute(&deployment.database).await.unwrap();
    }
    for (run, format) in ["jsonl", "parquet", "jsonl", "parquet"].into_iter().enumerate() {
        let folder = deployment.folder.path().join(format!("export-{run}"));
        let (servers, commands, began) = (cpu::of_servers(), cpu_of_commands(), Instant::now());
        deployment.run(&["export", "--all", "--format", format, "-o", folder.to_str().unwrap()]).await;
        let (seconds, command, after) =
            (began.elapsed().as_secs_f64(), cpu_of_commands() - commands, cpu::of_servers());
        let [postgres, api] = ["postgres", "mekiki"].map(|name| after[name] - servers[name]);
        let [postgres, api, command] = [postgres, api, command].map(|seconds| seconds / RECORDS * 1e6);
        let bytes: u64 =
            std::fs::read_dir(folder).unwrap().map(|file| file.unwrap().metadata().unwrap().len()).sum();
        println!(
            "{format:<8}{:>7.0} records a second, {:.0} bytes each; CPU µs for each: Postgres {postgres:.0}, API {api:.0}, command {command:.0}",
            RECORDS / seconds,
            bytes as f64 / RECORDS,
        );
    }
}
