Rails.application.routes.draw do
  scope ":mode" do
    get "me", to: "sessions#show"
    post "sign-in", to: "sessions#create"
    post "sign-out", to: "sessions#destroy"
    resources :projects, :tags, :tasks, :findings
    get "findings/:id/photos/:digest", to: "findings#photo"
    # This stands for a controller that calls `create!` and leaves the exception to Rails.
    post "strict/tasks", to: ->(_env) { Task.create! }
  end
end
