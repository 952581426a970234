# An API-only application has no cookie sessions until it asks for them.
Rails.application.config.middleware.use ActionDispatch::Cookies
Rails.application.config.middleware.use ActionDispatch::Session::CookieStore, key: "_plans_session"

# SQLite refuses a transaction that overlaps the write of another, so requests are served one at a time.
Rails.application.config.middleware.insert_before 0, Rack::Lock

Kaminari.configure { |config| config.max_per_page = 5 }
