//! `claim`: add a claim to the evidence chain, remove one, or list them.

use std::path::PathBuf;

use anyhow::Result;

use super::Context;
use crate::exit::{Exit, problem};
use crate::host::files;
use crate::host::workspace::Workspace;
use crate::hunt::claim::{Cited, Claim, Class, Content, Evidence, Id, Kind, Log, Role, Statement};
use crate::hunt::present::Present;
use crate::hunt::{Hunt, cite};
use crate::logs;
use crate::render::plan::preview;
use crate::render::report::{Chain, Recorded};
use crate::runs::recorder;
use crate::source::edit::Change;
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
  cargo debug-probe claim --as mechanism 'The second write undoes the first' --at src/account.rs:23 --depends-on c4
  cargo debug-probe claim")]
pub struct Args {
    /// The claim, in a sentence [default: list the claims]
    text: Option<String>,
    /// The part of the report that it fills
    #[arg(long = "as", value_name = "PART", requires = "text")]
    role: Option<Role>,
    /// What sort of claim it is [default: by its part, else by what it cites]
    #[arg(long, requires = "text")]
    kind: Option<Kind>,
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

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let (workspace, console) = (context.workspace()?, &context.console);
    let hunt = hunt_for(&args, &workspace)?;
    let mut claims = hunt.claims().list()?;
    if !hunt.is_live() {
        console.status(
            "Using",
            format_args!("the hunt archived in {}", workspace.relative(&hunt.dir)),
        );
    }
    if let Some(id) = args.remove {
        return remove(id, &hunt, &claims, args.dry_run, context);
    }
    let Some(text) = &args.text else {
        console.emit(&Chain {
            claims: &Present::of(&hunt)?.judge(&claims),
            limit: args.limit,
        });
        console.hint("`cargo debug-probe report` writes these up");
        return Ok(Exit::Yes);
    };

    let mut claim = compose(text, &args, &hunt, &claims)?;
    if args.dry_run {
        claim.id = hunt.claims().next_id();
        let change = Change {
            path: hunt.claims().path(claim.id),
            before: None,
            after: Some(files::stored_text(&claim)?),
        };
        preview(&workspace, console, &[change]);
    } else {
        if hunt.is_live() && !files::exists(&hunt.dir) {
            workspace.ensure_state_dir()?;
            hunt.fingerprint();
        }
        claim = hunt.claims().add(claim)?;
    }
    let id = claim.id;
    claims.push(claim);
    let link = Present::of(&hunt)?
        .judge(&claims)
        .pop()
        .filter(|link| link.id == id);
    console.emit(&Recorded {
        id,
        claim: link.as_ref(),
        removed: false,
        dry_run: args.dry_run,
    });
    console.hint(
        "`cargo debug-probe claim` lists the chain, and `cargo debug-probe report` writes it up",
    );
    Ok(Exit::Yes)
}

fn hunt_for(args: &Args, workspace: &Workspace) -> Result<Hunt> {
    let live = Hunt::live(workspace);
    if args.new && !live.claims().is_empty() {
        return Err(problem(
            "a hunt is in progress",
            "end it with `cargo debug-probe strip`, or leave out `--new`",
        ));
    }
    Ok(if args.new {
        live
    } else {
        Hunt::current(workspace)?.unwrap_or(live)
    })
}

fn compose(text: &str, args: &Args, hunt: &Hunt, claims: &[Claim]) -> Result<Claim> {
    if text.trim().is_empty() {
        return Err(problem(
            "the claim is empty",
            "say in a sentence what you have found",
        ));
    }
    if args.class.is_some() && args.role != Some(Role::Correction) {
        return Err(problem(
            "only a correction has a class",
            "pass `--as correction`, or leave out `--class`",
        ));
    }
    for id in &args.depends_on {
        if find(claims, *id)?.is_framing() {
            return Err(problem(
                format!("{id} frames the report, and is no evidence"),
                "depend on a claim of the chain",
            ));
        }
    }
    let redactor = recorder::redactor(&hunt.workspace)?;
    let mut evidence = cited_logs(args, hunt)?;
    for place in &args.at {
        evidence.push(cite::line(hunt, place)?);
    }
    let kind = args
        .kind
        .unwrap_or_else(|| Statement::default_kind(args.role, &evidence));
    let statement = Statement {
        text: redactor.text(text.trim()).into(),
        kind,
        role: args.role,
        class: args.class,
    };
    let missing = args
        .missing
        .iter()
        .map(|text| redactor.text(text).into())
        .collect();
    Ok(Claim {
        depends_on: args.depends_on.clone(),
        missing,
        ..Claim::new(Content::Stated(statement), evidence)
    })
}

fn cited_logs(args: &Args, hunt: &Hunt) -> Result<Vec<Evidence>> {
    let mut logs = args
        .run
        .iter()
        .map(|name| cite::open(hunt, name))
        .collect::<Result<Vec<_>>>()?;
    if logs.is_empty() && !args.event.is_empty() {
        logs.push(match hunt.runs()?.pop().filter(|_| !hunt.is_live()) {
            Some(archived) => logs::Log::of_run(archived)?,
            None => logs::Log::find(&hunt.workspace, &Default::default())?,
        });
    }
    let mut evidence = Vec::new();
    for log in &logs {
        let mut whole = cite::log(hunt, log)?;
        if let (Cited::Log(Log::File { reported, .. }), true) = (&mut whole.cited, args.reported) {
            (*reported, whole.sources) = (true, None);
        }
        for glob in &args.event {
            evidence.push(
                cite::event(log, &whole, glob, &args.conditions)?.ok_or_else(|| {
                    let with = if args.conditions.is_empty() {
                        ""
                    } else {
                        " with those values"
                    };
                    problem(
                        format!("{} has no event `{glob}`{with}", log.label),
                        "`cargo debug-probe show` prints what it has",
                    )
                })?,
            );
        }
        evidence.extend(args.event.is_empty().then_some(whole));
    }
    Ok(evidence)
}

fn remove(id: Id, hunt: &Hunt, claims: &[Claim], dry_run: bool, context: &Context) -> Result<Exit> {
    if let Some(finding) = find(claims, id)?.finding() {
        return Err(problem(
            format!(
                "{id} is what `{}` found, and a report leaves no finding out",
                finding.origin()
            ),
            "add a claim that explains it",
        ));
    }
    if let Some(other) = claims.iter().find(|other| other.depends_on.contains(&id)) {
        return Err(problem(
            format!("{} depends on {id}", other.id),
            format!("remove {} first", other.id),
        ));
    }
    if dry_run {
        let path = hunt.claims().path(id);
        let change = Change {
            before: Some(files::read_text(&path)?),
            path,
            after: None,
        };
        preview(&hunt.workspace, &context.console, &[change]);
    } else {
        hunt.claims().remove(id)?;
    }
    context.console.emit(&Recorded {
        id,
        claim: None,
        removed: true,
        dry_run,
    });
    Ok(Exit::Yes)
}

fn find(claims: &[Claim], id: Id) -> Result<&Claim> {
    let missing = || {
        problem(
            format!("there is no claim {id}"),
            "`cargo debug-probe claim` lists them",
        )
    };
    claims
        .iter()
        .find(|claim| claim.id == id)
        .ok_or_else(missing)
}
