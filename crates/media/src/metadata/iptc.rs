//! The creation date among IPTC's records.

use mekiki_domain::capture::{Moment, Source};
use memchr::memmem;

use super::Metadata;

const DATE_CREATED: u8 = 55;
const TIME_CREATED: u8 = 60;

impl Metadata {
    /// `records` may still be wrapped in Photoshop's resource blocks.
    pub fn read_iptc(&mut self, records: &[u8]) {
        let Some(date) = dataset(records, DATE_CREATED) else { return };
        let time = dataset(records, TIME_CREATED).unwrap_or_default();
        // They are `CCYYMMDD` and `HHMMSS±HHMM`.
        let text = format!("{}T{}", separated(date, 4), separated(time, 2));
        self.add_date(Source::Iptc, Moment::parse(&text));
    }
}

fn dataset(records: &[u8], number: u8) -> Option<&str> {
    // The marker, the application record, the dataset, and the high byte of a short length.
    let header = [0x1c, 2, number, 0];
    let (&length, rest) = records[memmem::find(records, &header)? + header.len()..].split_first()?;
    str::from_utf8(rest.get(..length.into())?).ok()
}

/// Puts colons around the two digits that follow the first `head`.
fn separated(digits: &str, head: usize) -> String {
    let parts = [digits.get(..head), digits.get(head..head + 2), digits.get(head + 2..)];
    parts.map(Option::unwrap_or_default).join(":")
}
