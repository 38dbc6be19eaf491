//! A lexer and a parser that evaluate assignments. It checks nothing, so most faults only change
//! what it prints.

use std::collections::HashMap;

const SCRIPT: &str = "width = 12 + 3 * 4; height = (width - 9) / 5; rest = 90 - width - -height";

#[derive(Clone, Debug, PartialEq)]
enum Token {
    Number(i64),
    Name(String),
    Symbol(char),
}

fn number(digits: &str) -> i64 {
    let mut value = 0;
    for digit in digits.bytes() {
        value = value * 10 + i64::from(digit - b'0');
    }
    value
}

fn token(text: &str) -> (Token, &str) {
    let length = text.chars().take_while(char::is_ascii_alphanumeric).count();
    let (word, rest) = text.split_at(length.max(1));
    match word.as_bytes()[0] {
        b'0'..=b'9' => (Token::Number(number(word)), rest),
        b'a'..=b'z' => (Token::Name(word.into()), rest),
        symbol => (Token::Symbol(symbol.into()), rest),
    }
}

fn tokens(mut text: &str) -> Vec<Token> {
    let mut found = Vec::new();
    while !text.trim().is_empty() {
        let (next, rest) = token(text.trim());
        found.push(next);
        text = rest;
    }
    found
}

fn precedence(operator: char) -> Option<u8> {
    match operator {
        '+' | '-' => Some(1),
        '*' | '/' => Some(2),
        _ => None,
    }
}

fn apply(operator: char, left: i64, right: i64) -> Result<i64, String> {
    let result = match operator {
        '+' => left.checked_add(right),
        '-' => left.checked_sub(right),
        '*' => left.checked_mul(right),
        _ => left.checked_div(right),
    };
    result.ok_or(format!("cannot compute {left} {operator} {right}"))
}

#[derive(Debug, Default)]
struct Parser {
    position: usize,
    variables: HashMap<String, i64>,
    tokens: Vec<Token>,
}

impl Parser {
    fn advance(&mut self) -> Option<Token> {
        self.position += 1;
        self.tokens.get(self.position - 1).cloned()
    }

    fn expect(&mut self, symbol: char) -> Result<(), String> {
        if self.advance() == Some(Token::Symbol(symbol)) {
            return Ok(());
        }
        Err(format!("expected `{symbol}`"))
    }

    fn operand(&mut self) -> Result<i64, String> {
        match self.advance() {
            Some(Token::Number(value)) => Ok(value),
            Some(Token::Name(name)) => self.variables.get(&name).copied().ok_or(name),
            Some(Token::Symbol('-')) => Ok(-self.operand()?),
            Some(Token::Symbol('(')) => {
                let value = self.expression(0)?;
                self.expect(')')?;
                Ok(value)
            }
            other => Err(format!("unexpected {other:?}")),
        }
    }

    fn expression(&mut self, floor: u8) -> Result<i64, String> {
        let mut left = self.operand()?;
        while let Some(&Token::Symbol(operator)) = self.tokens.get(self.position) {
            let level = precedence(operator).unwrap_or(0);
            if level <= floor {
                break;
            }
            self.advance();
            left = apply(operator, left, self.expression(level)?)?;
        }
        Ok(left)
    }

    fn assignment(&mut self, text: &str) -> Result<i64, String> {
        self.tokens = tokens(text);
        self.position = 0;
        let Some(Token::Name(name)) = self.advance() else {
            return Err("expected a name".into());
        };
        self.expect('=')?;
        let value = self.expression(0)?;
        self.variables.insert(name, value);
        Ok(value)
    }
}

fn main() {
    let mut parser = Parser::default();
    for line in SCRIPT.split(';') {
        println!("{:?}", parser.assignment(line));
    }
}
