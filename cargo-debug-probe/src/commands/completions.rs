//! `completions`: print shell completions.

use anyhow::Result;
use clap_complete::Shell;

use super::Context;
use crate::exit::Exit;
use crate::render::Document;

/// Print shell completions for `cargo-debug-probe`
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:
  cargo debug-probe completions fish > ~/.config/fish/completions/cargo-debug-probe.fish")]
pub struct Args {
    /// The shell to complete for
    shell: Shell,
}

pub fn run(args: Args, mut cli: clap::Command, context: &Context) -> Result<Exit> {
    let mut script = Vec::new();
    // Under this name the script cannot replace the completions of `cargo` itself.
    clap_complete::generate(args.shell, &mut cli, "cargo-debug-probe", &mut script);
    // For bash, clap_complete spells a name with hyphens in two ways, and then finds no
    // subcommand's flags.
    let text = String::from_utf8_lossy(&script)
        .replace("cargo__subcmd__debug__subcmd__probe", "cargo__debug__probe");
    context.console.emit(&Document { text: &text });
    Ok(Exit::Yes)
}
