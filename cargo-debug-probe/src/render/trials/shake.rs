//! What `trials --shake` has found.

use std::fmt::{self, Write};

use crate::text::style::{BAD, BOLD, GOOD, WARN};
use crate::text::{count, inert, percent};
use crate::trials::Tally;
use crate::trials::shake::Order;
use crate::trials::summary::Summary;

pub fn write(out: &mut String, summary: &Summary<'_>) -> fmt::Result {
    let Some(shaken) = &summary.shake else {
        return Ok(());
    };
    if let Some(outlasted @ 1..) = summary.outlasted {
        writeln!(
            out,
            "{WARN}{} failed merely by a timeout{WARN:#}: a delay outlasted a time limit of the \
             program's own, which shows no race.",
            count(outlasted, "run")
        )?;
    }
    match &shaken.order {
        Some(order) => write_order(out, order, summary),
        None if shaken.points == 0 => writeln!(out, "No probe fired, so nothing was delayed."),
        None => writeln!(
            out,
            "Delays were tried among {}.",
            count(shaken.points, "point")
        ),
    }
}

fn write_order(out: &mut String, order: &Order, summary: &Summary<'_>) -> fmt::Result {
    let searched = count(order.searched, "run");
    writeln!(out, "\nAfter {searched} of search:")?;
    write_rate(out, "forced", order.forced, "")?;
    if let Some(prevented) = &order.prevented {
        let how = match prevented.holds_back {
            true => ", with the same delays and the others held back",
            false => ", without the delay in the window",
        };
        write_rate(out, "prevented", prevented.tally, how)?;
    }
    writeln!(out, "  {BOLD}repeat{BOLD:#}:    {}\n", inert(&order.repeat))?;

    let verdict = if order.blamed.is_empty() {
        "No probed code ran during the delays, so the program may merely mind being slow. If \
         another thread or process takes part, probe that too."
    } else if order.suspects(summary.trials.plan.level).is_empty() {
        "The two rates are too close to show that the order matters."
    } else {
        "This order causes the failure:"
    };
    writeln!(out, "{verdict}")
}

fn write_rate(out: &mut String, label: &str, tally: Tally, how: &str) -> fmt::Result {
    let style = if tally.failures == 0 { GOOD } else { BAD };
    let runs = count(tally.trials as usize, "run");
    let (failures, rate) = (tally.failures, percent(tally.rate()));
    let gap = " ".repeat("prevented".len() - label.len());
    writeln!(
        out,
        "  {BOLD}{label}{BOLD:#}:{gap} {style}{failures} of {runs} failed{style:#} ({rate}){how}"
    )
}
