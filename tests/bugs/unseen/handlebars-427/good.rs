use handlebars::Handlebars;

#[test]
fn good() {
    let mut registry = Handlebars::new();
    let result = registry.register_template_string("page", "{{#> frame}}Welcome{{/layout}}");
    assert!(result.is_err());
}
