#[test]
fn bad() {
    let template = "{{#with post}}{{#each tags}}#{{this}} {{/each}}{{title}}{{/with}}";
    let data = serde_json::json!({ "post": { "title": "Hello", "tags": [] } });
    let text = handlebars::Handlebars::new().render_template(template, &data).unwrap();
    assert_eq!(text, "Hello");
}
