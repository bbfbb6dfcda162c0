#[graceful::worker(every = "1m")]
async fn sweep(_report: &graceful::Report) {}

fn main() {}
