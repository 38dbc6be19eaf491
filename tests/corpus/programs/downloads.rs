//! Three downloads that take turns on one thread, and retry after a failure. The order in which
//! they are polled differs from run to run.

use std::future::{poll_fn, Future};
use std::hash::{BuildHasher, RandomState};
use std::pin::Pin;
use std::task::{Context, Poll, Waker};

const FILES: [(&str, &str); 3] = [
    ("motd", "hello there"),
    ("flaky", "try again"),
    ("notes", "buy more tea"),
];
const CHUNK: usize = 4;

#[derive(Debug)]
enum Error {
    NotFound,
    TimedOut,
}

#[derive(Debug, Default)]
struct Download {
    offset: usize,
    body: String,
}

impl Download {
    fn append(&mut self, chunk: &str) {
        self.body.push_str(chunk);
        self.offset += chunk.len();
    }
}

async fn pause() {
    let mut polls = 0;
    poll_fn(|_| {
        polls += 1;
        match polls {
            1 => Poll::Pending,
            _ => Poll::Ready(()),
        }
    })
    .await
}

async fn request(name: &str, offset: usize, attempt: u32) -> Result<&'static str, Error> {
    pause().await;
    let file = FILES.iter().find(|file| file.0 == name);
    let (_, body) = file.ok_or(Error::NotFound)?;
    if name == "flaky" && offset == CHUNK && attempt < 3 {
        return Err(Error::TimedOut);
    }
    Ok(&body[offset..body.len().min(offset + CHUNK)])
}

fn is_transient(error: &Error) -> bool {
    matches!(error, Error::TimedOut)
}

async fn retry(name: &str, offset: usize) -> Result<&'static str, Error> {
    let mut attempt = 1;
    loop {
        match request(name, offset, attempt).await {
            Err(error) if is_transient(&error) && attempt < 3 => attempt += 1,
            result => return result,
        }
    }
}

async fn fetch(name: &str) -> Result<String, Error> {
    let mut download = Download::default();
    for _ in 0..8 {
        let chunk = retry(name, download.offset).await?;
        download.append(chunk);
        if chunk.len() < CHUNK {
            break;
        }
    }
    Ok(download.body)
}

async fn verify(name: &str, expected: &str) {
    assert_eq!(fetch(name).await.unwrap(), expected);
}

fn main() {
    let mut tasks: Vec<Pin<Box<dyn Future<Output = ()>>>> = Vec::new();
    for (name, body) in FILES {
        tasks.push(Box::pin(verify(name, body)));
    }
    let mut context = Context::from_waker(Waker::noop());
    while !tasks.is_empty() {
        let turn = RandomState::new().hash_one(0) as usize % tasks.len();
        let mut task = tasks.swap_remove(turn);
        if task.as_mut().poll(&mut context).is_pending() {
            tasks.push(task);
        }
    }
}
