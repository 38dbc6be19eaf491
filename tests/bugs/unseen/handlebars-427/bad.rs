use handlebars::Handlebars;

#[test]
fn bad() {
    let mut registry = Handlebars::new();
    let result = registry.register_template_string("page", "{{#> (pick theme)}}Welcome{{/layout}}");
    assert!(result.is_err());
}
