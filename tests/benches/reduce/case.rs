//! The cases in `tests/inputs/`, whose README describes them.

use std::fs;
use std::path::PathBuf;

use debug_probe_tests::{Project, registry, repository};
use serde::Deserialize;

#[derive(Deserialize)]
pub struct Case {
    #[serde(skip)]
    pub name: String,
    #[serde(skip)]
    folder: PathBuf,
    #[serde(rename = "crate")]
    package: String,
    version: String,
    #[serde(default)]
    features: Vec<String>,
    #[serde(default)]
    no_default_features: bool,
    pub extension: String,
    parts: Vec<Part>,
}

#[derive(Deserialize)]
struct Part {
    #[serde(flatten)]
    content: Content,
    times: Option<usize>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Content {
    Text {
        text: String,
    },
    Hex {
        hex: String,
    },
    File {
        #[serde(rename = "crate")]
        package: String,
        version: String,
        path: PathBuf,
        start: Option<usize>,
        end: Option<usize>,
    },
}

impl Case {
    /// Those of one folder, by name.
    pub fn all_in(half: &str) -> Vec<Self> {
        let folders = fs::read_dir(repository().join("tests/inputs").join(half));
        let folders = folders.expect("the half exists").flatten();
        let mut cases: Vec<_> = folders.map(|it| Self::read(it.path())).collect();
        cases.sort_by(|a, b| a.name.cmp(&b.name));
        cases
    }

    fn read(folder: PathBuf) -> Self {
        let text = fs::read_to_string(folder.join("case.json")).expect("a case has a case.json");
        Self {
            name: folder.file_name().unwrap_or_default().display().to_string(),
            folder,
            ..serde_json::from_str(&text).expect("a case.json is valid")
        }
    }

    /// The program, built and committed.
    pub fn project(&self) -> Project {
        let project = Project::package("subject").build_alone();
        let dependency = format!(
            "[dependencies]\n{} = {{ version = \"={}\", features = {:?}, default-features = {} }}\n",
            self.package, self.version, self.features, !self.no_default_features
        );
        let program = fs::read(self.folder.join("main.rs")).expect("a case has a program");
        project
            .write("Cargo.toml", project.read("Cargo.toml") + &dependency)
            .write("src/main.rs", program);
        project.cargo(&["build"]).success();
        project.commit_all();
        project
    }

    pub fn input(&self) -> Vec<u8> {
        let bytes = |part: &Part| part.content.bytes().repeat(part.times.unwrap_or(1));
        self.parts.iter().flat_map(bytes).collect()
    }
}

impl Content {
    fn bytes(&self) -> Vec<u8> {
        match self {
            Self::Text { text } => text.clone().into_bytes(),
            Self::Hex { hex } => {
                let byte = |at| u8::from_str_radix(&hex[at..at + 2], 16).expect("two hex digits");
                (0..hex.len()).step_by(2).map(byte).collect()
            }
            Self::File {
                package,
                version,
                path,
                start,
                end,
            } => {
                let file = registry::source(package, version).join(path);
                let bytes = fs::read(file).expect("the crate has this file");
                bytes[start.unwrap_or(0)..end.unwrap_or(bytes.len())].to_vec()
            }
        }
    }
}
