class ApplicationController < ActionController::API
  include ActionController::HttpAuthentication::Token::ControllerMethods
  include ActionController::RequestForgeryProtection

  # A request has either a bearer token, or a cookie session and a CSRF token.
  protect_from_forgery with: :exception, unless: -> { request.authorization }
  before_action { head :unauthorized unless current_user }

  # The routes under /api have the handler that docs/presets.md asks for. The others show what Rails does without it.
  rescue_from ActionController::InvalidAuthenticityToken do |error|
    params[:mode] == "api" ? head(:unauthorized) : raise(error)
  end

  def show_detailed_exceptions?
    params[:mode] == "development"
  end

  def default_url_options
    { mode: params[:mode] }
  end

  private

  def current_user
    authenticate_with_http_token { |token| User.find_by(token: token) } || User.find_by(id: session[:user_id])
  end
end
