//! A chat hub with rooms, log-ins, mentions and a history.

use std::collections::{BTreeMap, HashMap};
use std::sync::mpsc::{channel, Receiver, Sender};
use std::sync::{Mutex, RwLock};

type Room = BTreeMap<String, Sender<String>>;

fn stretch(user: &str, password: &str) -> u64 {
    user.bytes()
        .chain(password.bytes())
        .cycle()
        .take(20_000)
        .fold(5381, |key: u64, byte| {
            key.wrapping_mul(33) ^ u64::from(byte)
        })
}

fn mentioned(text: &str) -> impl Iterator<Item = &str> {
    text.split_whitespace()
        .filter_map(|word| word.strip_prefix('@'))
}

#[derive(Default)]
pub struct Hub {
    rooms: RwLock<HashMap<String, Room>>,
    tokens: Mutex<HashMap<u64, String>>,
    mentions: Mutex<HashMap<String, usize>>,
    history: Mutex<Vec<String>>,
}

impl Hub {
    pub fn log_in(&self, user: &str, password: &str) -> u64 {
        let token = stretch(user, password);
        self.tokens.lock().unwrap().insert(token, user.to_owned());
        token
    }

    pub fn user_of(&self, token: u64) -> Option<String> {
        self.tokens.lock().unwrap().get(&token).cloned()
    }

    pub fn join(&self, room: &str, user: &str) -> Receiver<String> {
        let (outbox, inbox) = channel();
        let mut rooms = self.rooms.write().unwrap();
        let members = rooms.entry(room.to_owned()).or_default();
        members.insert(user.to_owned(), outbox);
        inbox
    }

    pub fn leave(&self, room: &str, user: &str) {
        if let Some(members) = self.rooms.write().unwrap().get_mut(room) {
            members.remove(user);
        }
    }

    pub fn members(&self, room: &str) -> Vec<String> {
        let rooms = self.rooms.read().unwrap();
        rooms
            .get(room)
            .map_or_else(Vec::new, |members| members.keys().cloned().collect())
    }

    /// Returns how many members received the message.
    pub fn post(&self, room: &str, author: &str, text: &str) -> usize {
        let line = format!("[{room}] {author}: {text}");
        self.archive(&line);
        let rooms = self.rooms.read().unwrap();
        let Some(members) = rooms.get(room) else {
            return 0;
        };
        let delivered = members
            .iter()
            .filter(|(user, outbox)| *user != author && outbox.send(line.clone()).is_ok())
            .count();
        self.flag_mentions(room, text);
        delivered
    }

    pub fn mentions_of(&self, user: &str) -> usize {
        self.mentions
            .lock()
            .unwrap()
            .get(user)
            .copied()
            .unwrap_or(0)
    }

    pub fn history_len(&self) -> usize {
        self.history.lock().unwrap().len()
    }

    fn flag_mentions(&self, room: &str, text: &str) {
        for user in mentioned(text) {
            if self.members(room).iter().any(|member| member == user) {
                let mut mentions = self.mentions.lock().unwrap();
                *mentions.entry(user.to_owned()).or_default() += 1;
            }
        }
    }

    fn archive(&self, line: &str) {
        self.history.lock().unwrap().push(line.to_owned());
    }
}
