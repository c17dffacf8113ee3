//! The search that a keepsake is chosen from.

use std::sync::Arc;

use mekiki_domain::access::AlbumView;
use mekiki_domain::album::Album;
use mekiki_domain::period::Period;
use mekiki_domain::understanding::Meaning;
use mekiki_store::Searched;

use crate::Context;
use crate::problem::{Problem, check_text};
use crate::search::{Search, SearchQuery, read_search};

impl Context {
    /// A time in the search becomes the period, so that "last summer" stays that summer.
    pub(super) async fn run_keepsake_search(
        self: &Arc<Self>,
        album: &Album,
        period: Option<Period>,
        search: &str,
    ) -> Result<(Period, Option<Searched>), Problem> {
        let (view, query) = (AlbumView::whole(album.id), serde_html_form::from_str::<SearchQuery>(search));
        let query = query.map_err(|error| Problem::invalid(format!("search: {error}")))?;
        // A keepsake takes a burst's best shot anyway.
        let mut query = SearchQuery { best: false, cursor: None, limit: None, ..query };
        let Search { mut filters, understood, .. } = read_search(self, album, view, query.clone()).await?;
        let period = [period, filters.period, filters.typed_period].into_iter().flatten().try_fold(
            None,
            |so_far: Option<Period>, next| {
                let within = |own: Period| Period::between(own.first.max(next.first), own.end.min(next.end));
                so_far.map_or(Some(next), within).map(Some)
            },
        );
        filters.period = period
            .ok_or_else(|| Problem::invalid("the period and the search's own have no day in common"))?;
        if let Some(time) = understood.iter().find(|part| part.kind == Meaning::Period) {
            query.text = Some(time.without.clone()).filter(|text| !text.is_empty());
        }
        query.period = None;
        let plain = query.to_query();
        if plain.is_empty() {
            return Ok((filters.period.ok_or_else(|| Problem::invalid("give a period or a search"))?, None));
        }
        check_text("search", Some(&plain))?;
        let (matches, days): (Vec<_>, Vec<_>) =
            self.store.matching(view, &filters).await?.into_iter().unzip();
        let found = || Period::holding(*days.iter().min()?, *days.iter().max()?);
        let period =
            filters.period.or_else(found).ok_or_else(|| Problem::too_few("the search finds nothing"))?;
        let (people, names) =
            (Vec::from_iter(filters.people_lists().flatten().copied()), self.store.names(album.id).await?);
        let names = Vec::from_iter(
            names.into_iter().filter(|(person, _)| people.contains(person)).map(|(_, name)| name),
        );
        let city = query.place.as_deref().and_then(|place| place.split(',').next()).map(str::to_owned);
        let title = query
            .text
            .or((!names.is_empty()).then(|| names.join(" & ")))
            .or(city)
            .map(|title| title.replace('"', ""));
        Ok((period, Some(Searched { query: plain, people, title, matches })))
    }
}
