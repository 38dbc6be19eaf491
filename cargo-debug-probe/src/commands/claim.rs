//! `claim`: add a claim to the evidence chain, remove one, or list them.

use std::path::PathBuf;

use anyhow::Result;

use super::Context;
use crate::exit::Exit;
use crate::host::console::Console;
use crate::hunt::claim::{Claim, ClaimKind, ClaimRole, Class, Id};
use crate::hunt::draft::ClaimDraft;
use crate::hunt::present::Present;
use crate::hunt::{Hunt, claims};
use crate::render::claim::{Chain, ClaimChanged};
use crate::render::plan::preview;
use crate::text::limit::Limit;
use crate::trace::condition::Condition;

/// Add a claim to the evidence chain, or list the chain
///
/// Each citation must exist. Whether the sentence follows from it is for the reader of the report
/// to judge.
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  cargo debug-probe claim --as question 'Why does a deposit sometimes vanish?'
  cargo debug-probe claim 'Both tellers read 0' --run bad --event Account::balance --where ret=0
  cargo debug-probe claim --as mechanism 'The second write undoes the first' \
--at src/account.rs:23 --depends-on c4
  cargo debug-probe claim")]
pub struct Args {
    /// The claim, in a sentence [default: list the claims]
    text: Option<String>,
    /// The part of the report that it fills
    #[arg(long = "as", value_name = "PART", requires = "text")]
    role: Option<ClaimRole>,
    /// What sort of claim it is [default: by its part, else by what it cites]
    #[arg(long, requires = "text")]
    kind: Option<ClaimKind>,
    /// What a correction changes
    #[arg(long, requires = "role", required_if_eq("role", "correction"))]
    class: Option<Class>,
    /// Cite a run by its name, or a log by its path
    #[arg(long, value_name = "LOG", requires = "text")]
    run: Vec<PathBuf>,
    /// Cite an event of those runs [default run: the newest]
    #[arg(long, value_name = "GLOB", requires = "text")]
    event: Vec<String>,
    /// Count only the events with this value
    #[arg(long = "where", value_name = "FIELD=VALUE", requires = "event")]
    conditions: Vec<Condition>,
    /// Cite a line of the source or the documentation
    #[arg(long, value_name = "PATH:LINE", requires = "text")]
    at: Vec<String>,
    /// The claims that it rests on
    #[arg(long, value_name = "ID", value_delimiter = ',', requires = "text")]
    depends_on: Vec<Id>,
    /// What is still lacking; the claim stays unverified
    #[arg(long, value_name = "TEXT", requires = "text")]
    missing: Vec<String>,
    /// The cited log files were sent by someone else, whatever paths they hold
    #[arg(long, requires = "run")]
    reported: bool,
    /// Begin a new hunt, rather than add to the one that `strip` archived
    #[arg(long, requires = "text")]
    new: bool,
    /// Remove a claim of your own
    #[arg(long, value_name = "ID", conflicts_with = "text")]
    remove: Option<Id>,
    /// List this many of the newest claims; 0 lists all
    #[arg(long, default_value = "20", value_name = "N", conflicts_with_all = ["text", "remove"])]
    limit: Limit,
    /// Check the citations and print the change, but keep nothing
    #[arg(long)]
    dry_run: bool,
}

impl Args {
    /// The claim to add, if one was given.
    fn draft(&self) -> Option<ClaimDraft<'_>> {
        Some(ClaimDraft {
            text: self.text.as_deref()?,
            role: self.role,
            kind: self.kind,
            class: self.class,
            logs: &self.run,
            reported: self.reported,
            events: &self.event,
            conditions: &self.conditions,
            lines: &self.at,
            depends_on: &self.depends_on,
            missing: &self.missing,
        })
    }
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let console = &context.console;
    let workspace = context.workspace()?;
    let hunt = if args.new {
        Hunt::begin_new(&workspace)?
    } else {
        Hunt::current_or_live(&workspace)?
    };
    let claims = hunt.claims().list()?;
    if !hunt.is_live() {
        let archive = workspace.relative(&hunt.dir);
        console.status("Using", format_args!("the hunt archived in {archive}"));
    }
    if let Some(id) = args.remove {
        remove(id, &hunt, &claims, args.dry_run, console)?;
    } else if let Some(draft) = args.draft() {
        add(&draft, &hunt, claims, args.dry_run, console)?;
    } else {
        console.emit(&Chain {
            claims: &Present::of(&hunt)?.judge(&claims),
            limit: args.limit,
        });
        console.hint("`cargo debug-probe report` writes these up");
    }
    Ok(Exit::Yes)
}

fn add(
    draft: &ClaimDraft<'_>,
    hunt: &Hunt,
    mut claims: Vec<Claim>,
    dry_run: bool,
    console: &Console,
) -> Result<()> {
    let mut claim = draft.compose(hunt, &claims)?;
    if dry_run {
        let change = hunt.claims().plan_add(&mut claim)?;
        preview(&hunt.workspace, console, &[change]);
    } else {
        claim = hunt.add(claim)?;
    }
    let id = claim.id;
    claims.push(claim);
    let chain = Present::of(hunt)?.judge(&claims);
    let added = chain.iter().rfind(|link| link.id == id);
    console.emit(&ClaimChanged {
        id,
        claim: added,
        removed: false,
        dry_run,
    });
    console.hint(match added.is_some_and(|link| !link.verified) {
        true => {
            "a claim cites evidence with `--run`, `--at` and `--depends-on`; \
                 `cargo debug-probe claim` lists the ids"
        }
        false => "`cargo debug-probe report` writes it up",
    });
    Ok(())
}

fn remove(id: Id, hunt: &Hunt, claims: &[Claim], dry_run: bool, console: &Console) -> Result<()> {
    claims::require_removable(claims, id)?;
    if dry_run {
        preview(&hunt.workspace, console, &[hunt.claims().plan_remove(id)?]);
    } else {
        hunt.claims().remove(id)?;
    }
    console.emit(&ClaimChanged {
        id,
        claim: None,
        removed: true,
        dry_run,
    });
    Ok(())
}
