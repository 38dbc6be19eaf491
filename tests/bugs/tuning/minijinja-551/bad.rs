use minijinja::{context, Environment};

#[test]
fn bad() {
    let mut env = Environment::new();
    env.add_template("base", "{{ city|upper }}: {{ size }}")
        .unwrap();
    env.add_template("page", "{% extends 'base' %}{% set size = city|length %}")
        .unwrap();
    let page = env.get_template("page").unwrap();
    assert_eq!(page.render(context!(city => "Oslo")).unwrap(), "OSLO: 4");
}
