//! The creation date and the captions among IPTC's records.

use mekiki_domain::capture::{Moment, Source};
use memchr::memmem;

use super::Metadata;

const DATE_CREATED: u8 = 55;
const TIME_CREATED: u8 = 60;
/// The title, the headline, each keyword and the caption.
const CAPTIONS: [u8; 4] = [5, 105, 25, 120];
const MOST_OF_A_KIND: usize = 100;

impl Metadata {
    /// `records` may still be wrapped in Photoshop's resource blocks.
    pub fn read_iptc(&mut self, records: &[u8]) {
        CAPTIONS
            .iter()
            .flat_map(|&number| datasets(records, number))
            .for_each(|text| self.notes.add_caption(text));
        let Some(date) = datasets(records, DATE_CREATED).next() else { return };
        let time = datasets(records, TIME_CREATED).next().unwrap_or_default();
        // They are `CCYYMMDD` and `HHMMSS±HHMM`.
        let text = format!("{}T{}", separated(date, 4), separated(time, 2));
        self.add_date(Source::Iptc, Moment::parse(&text));
    }
}

/// Those that are UTF-8.
fn datasets(records: &[u8], number: u8) -> impl Iterator<Item = &str> {
    // The marker, the application record, and the dataset.
    let header = [0x1c, 2, number];
    let starts = Vec::from_iter(memmem::find_iter(records, &header).take(MOST_OF_A_KIND));
    starts.into_iter().filter_map(move |start| {
        let (length, rest) = records[start + header.len()..].split_first_chunk()?;
        str::from_utf8(rest.get(..u16::from_be_bytes(*length).into())?).ok()
    })
}

/// Puts colons around the two digits that follow the first `head`.
fn separated(digits: &str, head: usize) -> String {
    let parts = [digits.get(..head), digits.get(head..head + 2), digits.get(head + 2..)];
    parts.map(Option::unwrap_or_default).join(":")
}
