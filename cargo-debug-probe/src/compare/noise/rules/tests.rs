//! What each rule does and does not take for noise.

use super::*;
use crate::compare::noise::{FRAGMENT, between};
use crate::trace::value::Value;

/// 2025-03-01T12:00:00Z, in seconds.
const NOON: i64 = 1_740_830_400;

/// The examples of one rule. Each is `field = good value | bad value`.
struct Examples {
    rule: &'static str,
    noise: &'static [&'static str],
    data: &'static [&'static str],
}

const EXAMPLES: &[Examples] = &[
    Examples {
        rule: "named-pid",
        noise: &["child_pid = 1 | 2", "thread_id = 1 | 2"],
        data: &["rapid = 1 | 2", "user_id = 1 | 2"],
    },
    Examples {
        rule: "named-descriptor",
        noise: &["fd = 3 | 4", "file.inode = 3 | 4"],
        data: &["fd_count = 3 | 4"],
    },
    Examples {
        rule: "ephemeral-port-field",
        noise: &["local_port = 32768 | 65535"],
        data: &[
            "port = 80 | 32767",
            "port = 65536 | 65537",
            "n = 40000 | 40001",
        ],
    },
    Examples {
        rule: "named-measurement",
        noise: &["elapsed_ms = 3 | 4.5"],
        data: &["timeout_ms = 3 | 4", "latency_port = 80 | 81"],
    },
    Examples {
        rule: "own-pid",
        noise: &["owner = 4000 | 4001", "text = held by 4000 | held by 4001"],
        data: &["owner = 4001 | 4000", "small = 7 | 8"],
    },
    Examples {
        rule: "decimal-address",
        noise: &["next = 139888629910304 | 94558123456512"],
        data: &["next = 4294967296 | 4294967297"],
    },
    Examples {
        rule: "own-timestamp",
        noise: &[
            "now = 1740830401 | 1740831005",
            "ms = 1740830400123 | 1740831009456",
        ],
        data: &["then = 1518568087 | 1518568088"],
    },
    Examples {
        rule: "named-duration",
        noise: &["took = 30ms | 1.5s"],
        data: &["timeout = 30ms | 1.5s", "took = 3600s | 7200s"],
    },
    Examples {
        rule: "working-directory",
        noise: &["path = /home/good/a.txt | /home/bad/a.txt"],
        data: &["path = /srv/good/a.txt | /srv/bad/a.txt"],
    },
    Examples {
        rule: "first-name-in-tmp",
        noise: &[
            "path = /tmp/one/17/a.db | /tmp/two/18/a.db",
            r"path = C:\Temp\one\a.db | C:\Temp\two\a.db",
            "path = /var/folders/a/b/T/one | /var/folders/c/d/T/two",
        ],
        data: &["path = /srv/one/a.db | /srv/two/a.db"],
    },
    Examples {
        rule: "random-name-in-tmp",
        noise: &[
            "path = /tmp/work/17/a.db | /tmp/work/18/a.db",
            "path = /tmp/tmp.Ab3dEf6hIj | /tmp/tmp.Kl9mNo2pQr",
            "path = /tmp/job-4000 | /tmp/job-4001",
        ],
        data: &["path = /srv/17/a.db | /srv/18/a.db"],
    },
    Examples {
        rule: "tempfile-name",
        noise: &["path = out/.tmpAbcxYz | out/.tmpQrsTuv"],
        data: &["path = out/.tmpA | out/.tmpB"],
    },
    Examples {
        rule: "hex-address",
        noise: &["next = 0x7f3a5c001b20 | 0x80007f3a5c002b20"],
        data: &[
            "mask = 0xdeadbeef | 0xdeadbeee",
            "id = 0x1234567890abcdef | 0x2234567890abcdef",
        ],
    },
    Examples {
        rule: "ephemeral-port",
        noise: &["peer = 10.0.0.1:50000 | 10.0.0.1:50001"],
        data: &["peer = 10.0.0.1:80 | 10.0.0.1:81"],
    },
    Examples {
        rule: "local-port",
        noise: &["peer = 127.0.0.1:80 | 127.0.0.1:81"],
        data: &["peer = 10.0.0.1:80 | 10.0.0.1:81"],
    },
    Examples {
        rule: "own-date",
        noise: &["at = 2025-03-01T12:00:01Z | 2025-03-01 13:10:09+01:00"],
        data: &["at = 2018-02-14T00:28:07Z | 2018-02-14T00:28:08Z"],
    },
    Examples {
        rule: "measured-duration",
        noise: &["d = 1.201331ms | 917ns", "d = 1740830401s | 1740831009s"],
        data: &["d = 30ms | 31ms", "d = 3600.000000001s | 3600.000000002s"],
    },
    Examples {
        rule: "instant",
        noise: &["at = Instant { tv_sec: 1, tv_nsec: 2 } | Instant { t: 3.5s }"],
        data: &["at = Instant { tick: 1 } | Instant { tick: 2 }"],
    },
    Examples {
        rule: "own-system-time",
        noise: &["at = SystemTime { tv_sec: 1740830401, tv_nsec: 0 } \
                  | SystemTime { intervals: 133853046090000000 }"],
        data: &["at = SystemTime { tv_sec: 1, tv_nsec: 0 } | SystemTime { tv_sec: 2, tv_nsec: 0 }"],
    },
    Examples {
        rule: "thread-id",
        noise: &["id = ThreadId(1) | ThreadId(2)", "id = Pid(1) | Pid(2)"],
        data: &["id = UserId(1) | UserId(2)"],
    },
    Examples {
        rule: "socket",
        noise: &["io = TcpStream { addr: a } | TcpStream { addr: b, peer: c }"],
        data: &["io = Stream { addr: a } | Stream { addr: b }"],
    },
    Examples {
        rule: "descriptor",
        noise: &["file = FileDesc(3) | FileDesc(4)"],
        data: &["file = FileId(3) | FileId(4)"],
    },
    Examples {
        rule: "synchronisation",
        noise: &[
            "w = Waker { a: 1 } | Waker { a: 2 }",
            "s = Sender { chan: 1 } | Sender { chan: 2 }",
        ],
        data: &[
            "s = Sender { name: a } | Sender { name: b }",
            "m = Mutex(1) | Mutex(2)",
        ],
    },
    Examples {
        rule: "measured-pair",
        noise: &["d = 1.201331ms | 1.202ms", "d = 1.202ms | 1.201331ms"],
        data: &["d = 1.201331ms | 2ms", "d = 1.201ms | 1.202ms"],
    },
    Examples {
        rule: "equal-offset",
        noise: &["expires = 1740834000 | 1740834600"],
        data: &[
            "expires = 1740834000 | 1740831060",
            "far = 1840834000 | 1840834600",
        ],
    },
];

/// Two runs of ten seconds, the bad one ten minutes after the good one.
fn runs() -> Pair<Surroundings> {
    let run = |start: i64, pids: [u64; 2], directory: &str| Surroundings {
        has_other_code: false,
        rules: Rules::all_but(&[]),
        start: Time(start * 1_000_000_000),
        end: Time((start + 10) * 1_000_000_000),
        pids: pids.into(),
        working_directories: vec![directory.into()],
    };
    Pair {
        good: run(NOON, [7, 4000], "/home/good"),
        bad: run(NOON + 600, [8, 4001], "/home/bad"),
    }
}

/// Whether the rule applies to the example, and the noise that the whole table finds in it.
fn judge(rule: &Rule, example: &str) -> (bool, Option<Noise>) {
    let (field, texts) = example.split_once(" = ").unwrap();
    let (good, bad) = texts.split_once(" | ").unwrap();
    let values = Pair { good, bad }.map(Value::parse);
    let runs = runs();
    let samples = Pair::from_fn(|side| Sample {
        value: &values[side],
        time: runs[side].start,
        run: &runs[side],
    });
    (applies(rule, field, samples), between(field, samples))
}

fn applies(rule: &Rule, field: &str, samples: Pair<Sample<'_>>) -> bool {
    samples.any(|&Sample { run, value, .. }| {
        let text = value.to_string();
        let mut fragments = FRAGMENT.find_iter(&text).map(|found| found.as_str());
        match rule.test {
            Test::Number(test) => {
                test(run, &Number::new(field, &text))
                    || fragments.any(|number| test(run, &Number::new("", number)))
            }
            Test::Text(test) => test(run, field, &text),
            Test::Substring(find) => find(run, &text).is_some(),
            Test::Fragment { mask, .. } => fragments.any(|part| mask(run, part).is_some()),
            Test::Group(test) => matches!(value, Value::Group(group) if test(run, group)),
            Test::Difference(test) => test(samples),
            Test::Order(_) => false,
        }
    })
}

#[test]
fn each_rule_matches_its_noise_and_not_the_data_that_resembles_it() {
    // The suite `diff` tries the rules about order, which need whole logs.
    let about_values = |rule: &&Rule| !matches!(rule.test, Test::Order(_));
    let rules: Vec<_> = RULES.iter().filter(about_values).collect();
    assert_eq!(rules.len(), EXAMPLES.len(), "every rule needs examples");
    for (rule, examples) in rules.into_iter().zip(EXAMPLES) {
        assert_eq!(rule.name, examples.rule);
        for example in examples.noise {
            assert_eq!(judge(rule, example), (true, Some(rule.noise)), "{example}");
        }
        for example in examples.data {
            assert_eq!(judge(rule, example), (false, None), "{example}");
        }
    }
}

#[test]
fn what_a_rule_leaves_of_a_text_is_still_data() {
    let run = runs().good;
    let rest = |text| run.mask_text("", text).unwrap().rest;
    assert_eq!(rest("to 10.0.0.1:50000, twice"), "to \u{0}10.0.0.1, twice");
    assert_eq!(rest("/tmp/work/job-12345/a.db"), "\0*/*/a.db");
    assert_eq!(rest("/home/good/a.txt"), "\0/a.txt");
}
