//! Draws the README's picture from a real hunt: `cargo run -p debug-probe-tests --example picture`.

use debug_probe_tests::{Project, repository};

/// Each command, and whether its output is in the picture.
const HUNT: [(&str, bool); 5] = [
    ("add src --branches --state", false),
    ("run --name good -- cargo run -q -- 4xtea@12.50", true),
    ("run --name bad -- cargo run -q -- 4xtea@12.5", true),
    ("diff good bad", true),
    ("strip", false),
];

fn main() -> std::io::Result<()> {
    let project = Project::copy_of("examples/checkout");
    project.commit_all();
    let mut screen = String::new();
    for (command, shown) in HUNT {
        let args: Vec<_> = ["--color", "always"]
            .into_iter()
            .chain(command.split(' '))
            .collect();
        // `diff` finds the bug, so it alone exits with 1.
        let ran = project
            .probe(&args)
            .code(command.starts_with("diff").into());
        screen += &format!("\x1b[32m$\x1b[0m \x1b[1mcargo debug-probe {command}\x1b[0m\n");
        if shown {
            screen += &ran.stdout;
        }
    }
    let picture = anstyle_svg::Term::new()
        .palette(anstyle_svg::WIN10_CONSOLE)
        .render_svg(&screen);
    std::fs::write(repository().join("docs/hunt.svg"), picture)
}
