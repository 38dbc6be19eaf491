//! The records of a timeline, in time order and with a column for each track.

use std::ops::Range;

use super::View;
use super::tracks::{Columns, Tracks};
use crate::trace::record::Record;
use crate::trace::tree::Node;

pub struct Timeline<'a> {
    view: &'a View<'a>,
    pub tracks: Tracks<'a>,
    pub columns: Columns,
    /// The numbers of the matching records that there is no room for.
    omitted: Range<usize>,
}

pub enum TimelineItem<'a> {
    Record(Record<'a>, Node<'a>),
    /// Stands for this many records.
    Gap(usize),
}

impl<'a> Timeline<'a> {
    /// Past the limit, it leaves out the middle. The last third of the room goes to the end of the
    /// run, since that is where it went wrong.
    pub fn of(view: &'a View<'a>) -> Self {
        let total = matching_records(view).count();
        let room = view.detail.limit().shown(total);
        let at_the_end = room / 3;
        let omitted = room - at_the_end..total - at_the_end;

        let tracks = Tracks::of(view.tree);
        let columns = tracks.columns(
            &mut matching_records(view)
                .enumerate()
                .filter(|(number, _)| !omitted.contains(number))
                .map(|(_, (_, node))| node),
        );
        Self {
            view,
            tracks,
            columns,
            omitted,
        }
    }

    pub fn is_cut(&self) -> bool {
        !self.omitted.is_empty()
    }

    pub fn items(&self) -> impl Iterator<Item = TimelineItem<'a>> {
        let records = matching_records(self.view).enumerate();
        records.filter_map(|(number, (record, node))| {
            if !self.omitted.contains(&number) {
                Some(TimelineItem::Record(record, node))
            } else if number == self.omitted.start {
                Some(TimelineItem::Gap(self.omitted.len()))
            } else {
                None
            }
        })
    }
}

fn matching_records<'a>(view: &'a View<'a>) -> impl Iterator<Item = (Record<'a>, Node<'a>)> {
    let records = view.tree.records();
    records.filter(|(_, node)| view.selection.matches(*node))
}
