//! Secrets stay off the disk, and ordinary values are left alone.

#[cfg(unix)]
use std::os::unix::fs::PermissionsExt;

use debug_probe_tests::Outcome;
use serde_json::json;

use crate::program::{LOG, SINKS, Sink, Stage, data};

#[test]
fn secrets_are_redacted_wherever_they_stand() {
    for stage in SINKS.map(Stage::new) {
        stage
            .run(&[
                "secrets",
                "--password",
                "S3CR3T",
                "--api-key=S3CR3T",
                "--key",
                "user:1",
            ])
            .success();
        assert!(
            !stage.project.read(LOG).contains("S3CR3T"),
            "{}",
            stage.project.read(LOG)
        );
        let log = stage.log();
        let args = json!([
            "secrets",
            "--password",
            "[redacted]",
            "--api-key=[redacted]",
            "--key",
            "user:1"
        ]);
        assert_eq!(log[0]["data"]["args"], args);
        let login = json!({
            "user": "ann",
            "password": "[redacted]",
            "config": r#"Config { user: "ann", password: [redacted], port: 80 }"#,
            "headers": { "len": 2, "items": r#"{"Accept": "*/*", "Cookie": "[redacted]"}"# },
            "body": { "len": 24, "items": "[redacted]" },
        });
        assert_eq!(data(&log, "login")[0], &login);
        assert_eq!(
            data(&log, "wrap")[0],
            &json!({ "s": "[redacted]", "rounds": 3 })
        );
        let keys = data(&log, "read_api_key");
        assert_eq!(
            [&keys[1]["ret"], &keys[3]["ret"]],
            ["[redacted]", "no such file"]
        );
        assert_eq!(
            data(&log, "parse")[0],
            &json!({ "token": "Plus", "key": "user:1", "password_len": 6 })
        );
        assert_eq!(
            data(&log, "revealed")[0],
            &json!({ "access_token": "shown-123456", "secret": "[redacted]" })
        );
        assert_eq!(
            data(&log, "connect")[1]["panic"],
            "cannot reach postgres://ann:[redacted]@db.example/app"
        );
        assert_eq!(
            data(&log, "listed")[0],
            &json!({ "user_ssn": "078-05-1120", "cookie": "[redacted]" })
        );
    }
}

#[test]
fn a_password_that_only_its_flag_gives_away_is_redacted() {
    let stage = Stage::new(Sink::Append);
    stage
        .run(&[
            "secrets",
            "-pserver",
            "--user=ann:S3CR3T",
            "/bin/mysql",
            "-pS3CR3T",
            "--pw",
            "Open",
        ])
        .success();
    let args = json!([
        "secrets",
        "-pserver",
        "--user=ann:[redacted]",
        "/bin/mysql",
        "-p[redacted]",
        "--pw",
        "[redacted]"
    ]);
    assert_eq!(stage.log()[0]["data"]["args"], args);
}

#[test]
#[cfg(unix)]
fn the_spool_never_holds_a_secret_and_only_its_owner_can_read_it() {
    // A spool that nobody collects keeps all that was ever written to it.
    let stage = Stage::new(Sink::Append);
    stage.project.write("spool/open-1", "");
    Outcome::of(
        stage
            .command(&["secrets", "--token", "S3CR3T"])
            .env("DEBUG_PROBE_SPOOL", "spool"),
    )
    .success();
    let files = stage.project.snapshot();
    let (_, (bytes, permissions)) = files
        .iter()
        .find(|(path, _)| path.to_str().unwrap().ends_with("-0"))
        .unwrap();
    let text = String::from_utf8_lossy(bytes);
    assert!(text.contains("postgres://ann:") && !text.contains("S3CR3T"));
    assert_eq!(permissions.mode() & 0o777, 0o600);
}

#[test]
#[cfg(unix)]
fn only_its_owner_can_read_a_log() {
    for stage in SINKS.map(Stage::new) {
        Outcome::of(&mut stage.command_after("umask 0", &["named"])).success();
        for log in [LOG, "debug-named.jsonl"] {
            assert_eq!(
                stage
                    .project
                    .path(log)
                    .metadata()
                    .unwrap()
                    .permissions()
                    .mode()
                    & 0o777,
                0o600
            );
        }
    }
}

#[test]
fn lists_of_names_adjust_redaction() {
    let expected = json!({ "user_ssn": "[redacted]", "cookie": "oatmeal" });
    let stage = Stage::new(Sink::Append);
    let lists = [
        ("DEBUG_PROBE_REDACT", "iban, SSN"),
        ("DEBUG_PROBE_REVEAL", "cookie"),
    ];
    Outcome::of(stage.command(&["secrets"]).envs(lists)).success();
    assert_eq!(data(&stage.log(), "listed"), [&expected]);

    let stage = Stage::new(Sink::Spool);
    let lists = "[package.metadata.debug-probe]\nredact = [\"ssn\"]\nreveal = [\"cookie\"]\n";
    stage
        .project
        .write("Cargo.toml", stage.project.read("Cargo.toml") + lists);
    stage.run(&["secrets"]).success();
    assert_eq!(data(&stage.log(), "listed"), [&expected]);
}

#[test]
fn exactly_the_labelled_parts_of_each_text_are_redacted() {
    let cases = include_str!("labelled.txt")
        .lines()
        .filter(|line| !line.is_empty() && !line.starts_with('#'));
    let cases: Vec<_> = cases.map(|case| case.replace('¦', "")).collect();
    let stage = Stage::new(Sink::Append);
    stage
        .project
        .write("texts", cases.join("\n").replace(['«', '»'], ""));
    stage.run(&["labelled", "texts"]).success();
    let log = stage.log();
    assert_eq!(log.len(), 1 + cases.len());
    let hidden = |case: &str| {
        case.split(['«', '»'])
            .step_by(2)
            .collect::<Vec<_>>()
            .join("[redacted]")
    };
    let pairs = cases.iter().zip(data(&log, "text"));
    let wrong: Vec<_> = pairs
        .filter(|(case, got)| got["text"] != hidden(case))
        .map(|(case, got)| format!("{case}\n{}", got["text"]))
        .collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n\n"));
}

#[test]
fn no_text_upsets_redaction() {
    #[rustfmt::skip]
    let pieces = [
        "password", "token", "key", "Secret", "--auth", "Bearer ", "Basic ", "eyJ", "-----BEGIN",
        " PRIVATE KEY", "-----", "-----END", "://", "@", ":", "=", "=>", " ", ", ", "\"", "\\",
        "\\\"", "'", "(", ")", "{", "}", "[", "]", "112, 97, 115, ", "é", "大", "x9", ".", "-u",
        "-p", "mysql", "pass", "<", ">", "</", "/",
    ];
    let mut random = fastrand::Rng::with_seed(4);
    let mut text = || {
        (0..random.usize(1..24))
            .map(|_| pieces[random.usize(..pieces.len())])
            .collect::<String>()
    };
    let stage = Stage::new(Sink::Append);
    stage.project.write(
        "texts",
        (0..5_000).map(|_| text() + "\n").collect::<String>(),
    );
    stage.run(&["labelled", "texts"]).success();
    assert_eq!(data(&stage.log(), "text").len(), 5_000);
}
